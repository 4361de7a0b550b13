"""The scraper role: poll every source, once an interval among all processes, until told to stop."""

import asyncio
import logging
import threading
import time
from contextlib import suppress
from pathlib import Path

from bankwire import Client, format_time
from scrapers import threads
from scrapers.faults import SourceError
from scrapers.fetcher import Fetcher, utc_now
from scrapers.health import Roster, SourceHealth
from scrapers.network import Network
from scrapers.page_queue import FETCHES_AT_ONCE, PageQueue
from scrapers.polling import Poll
from scrapers.sources import Source
from scrapers.store import LEASE_SECONDS, Store
from scrapers.verdicts import Record, after_failure, after_success, back_off, unchecked

log = logging.getLogger("bankwire.scrapers")

UPKEEP_SECONDS = 5.0
# Two, so that a huge document holds up no other, while tagging still gets the interpreter.
_PARSES_AT_ONCE = 2
_SECONDS_TO_STOP = 0.8


def scrape(
    sources: list[Source],
    client: Client,
    stop: threading.Event,
    *,
    user_agent: str | None = None,
    ca_file: Path | None = None,
) -> None:
    """Block until `stop` is set. A wrong `user_agent` or `ca_file` raises BankwireError at once."""
    fetcher = Fetcher(Network(sources, user_agent, ca_file))
    threads.run(_serve(sources, Store(client), fetcher, stop))


class Poller:
    """Polls one source whenever its turn falls to this process."""

    def __init__(
        self, source: Source, store: Store, fetcher: Fetcher, parsing: asyncio.Semaphore
    ) -> None:
        self._source, self._store, self._fetcher, self._parsing = source, store, fetcher, parsing
        self.pages = PageQueue(source, store, fetcher, parsing)
        self._logged_state = ""

    async def run(self) -> None:
        await self._store.end_back_off(self._source, self._fetcher.clock())
        while True:
            turn = await self._store.take_turn(self._source)
            rest = await self.poll(turn) if isinstance(turn, Record) else turn
            # Redis may be emptied, or another process restarted, during a long back-off.
            await asyncio.sleep(min(rest, self._source.interval_seconds) + 0.002)

    async def poll(self, before: Record) -> float:
        """Poll once and save the outcome. Returns the seconds until the next poll."""
        source, started = self._source, time.monotonic()
        poll = Poll(
            source, before.memory.documents, self._fetcher, self.pages.deliver, self._parsing
        )
        keeping_turn = asyncio.create_task(self._keep_turn())
        try:
            error = await self._attempt(poll)
        finally:
            keeping_turn.cancel()
        now = self._fetcher.clock()
        if error:
            after = after_failure(before, error, now.replace(microsecond=0))
            rest = back_off(source, error, after.memory.failures, now)
        else:
            after = after_success(source, before, poll, now.replace(microsecond=0))
            rest = source.interval_seconds - (time.monotonic() - started)
        await self._store.end_turn(source, after, self._report(before.health, after.health), rest)
        return rest

    async def _attempt(self, poll: Poll) -> SourceError | None:
        try:
            await poll.run()
        except SourceError as error:
            return error
        except Exception as error:
            log.exception("%s: can't read its answer", self._source.name)
            return SourceError("not_a_feed", f"reading it failed with {type(error).__name__}")
        return None

    async def _keep_turn(self) -> None:
        while True:
            await asyncio.sleep(LEASE_SECONDS / 3)
            await self._store.keep_turn(self._source)

    def _report(self, before: SourceHealth, health: SourceHealth) -> list[dict[str, str]]:
        """Log what changed, and return the same as entries for `bankwire:sources`."""
        if health.state != self._logged_state:
            self._logged_state = health.state
            level = logging.INFO if health.state == "ok" else logging.WARNING
            log.log(level, "%s is %s: %s", health.name, health.state, health.detail)
        common = {"source": health.name, "time": format_time(self._fetcher.clock())}
        notices = []
        if health.state != before.state:
            notices.append(common | {"state": health.state, "detail": health.detail})
            if health.last_item_at:
                notices[0]["last_item_at"] = format_time(health.last_item_at)
        if health.last_gap and health.last_gap is not before.last_gap:
            since, until = map(format_time, health.last_gap)
            detail = f"no item is shared by the polls of {since} and {until}"
            log.warning("%s has a gap, and news may have been missed: %s", health.name, detail)
            notices.append(common | {"state": "gap", "detail": detail, "from": since, "to": until})
        return notices


async def _serve(
    sources: list[Source], store: Store, fetcher: Fetcher, stop: threading.Event
) -> None:
    parsing = asyncio.Semaphore(_PARSES_AT_ONCE)
    pollers = [Poller(source, store, fetcher, parsing) for source in sources]
    roster = Roster(utc_now(), {source.fingerprint: unchecked(source) for source in sources})
    jobs = [asyncio.to_thread(stop.wait), _keep_up(store, roster)]
    for poller in pollers:
        jobs += [poller.run(), *(poller.pages.work() for _ in range(FETCHES_AT_ONCE))]
    tasks = [asyncio.create_task(job) for job in jobs]
    ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in tasks:
        task.cancel()
    # If Redis is away, what waits stays there for the next scraper.
    with suppress(TimeoutError):
        async with asyncio.timeout(_SECONDS_TO_STOP):
            await asyncio.gather(store.check_out(roster), *(each.pages.flush() for each in pollers))
    for task in ended:
        task.result()


async def _keep_up(store: Store, roster: Roster) -> None:
    while True:
        await store.check_in(roster)
        await store.release_overdue()
        await store.beat(utc_now())
        await asyncio.sleep(UPKEEP_SECONDS)
