"""Time search, the briefing and a backup on a large archive of invented news.

    python -m benchmarks.archive FOLDER [--articles 2000000] [--backup] [--backfill 200000]

It builds the archive in FOLDER, at 5,000 articles a day, unless one is already there.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

import msgspec

from bankwire import Client, Company, Event, article_id, private_url
from benchmarks.desk import daemon, wait
from benchmarks.invented import invented
from models.names.lenders import PACKAGED, read_lenders
from worker.archive import revisions
from worker.archive.briefing import build_briefing
from worker.archive.database import Archive
from worker.archive.filters import Filter
from worker.archive.rendering import as_html, as_text
from worker.archive.revisions import Revision, Stored
from worker.archive.search import search
from worker.archive.state import read_state
from worker.ops.backup import back_up, restore_backup
from worker.ops.private_redis import private_redis
from worker.settings import Settings
from worker.store.backlog import read_backlog

A_DAY = 5_000
BANKWIRE = str(Path(sys.executable).with_name("bankwire"))
CLASSES = ("Banking", "Global", "Governmental", "Non-Banking")
TOPICS = ("other", "market", "business", "results", "tip", "regulation", "deal", "fraud", "rates")
LENDERS = [row for row in read_lenders(PACKAGED) if row.is_lender]
# They are in the text and in no event, as if they had been added to the watchlist today.
BORROWERS = [f"{invented(-number).title.partition(':')[0]}ex Steel" for number in range(1, 301)]


def invented_revisions(count: int, end: datetime) -> Iterator[Revision]:
    """A quarter have a 400-word body, a fifth are copies, and one in fifty is corrected."""
    chance, story = Random(0), ""
    for number in range(count):
        at = (end - timedelta(days=(count - number) / A_DAY)).replace(microsecond=0)
        article = invented(
            number, at - timedelta(seconds=chance.randrange(3600)), 400 * (number % 4 == 0)
        )
        own_id, title, companies = article_id(article.url, "", "", None), article.title, []
        if chance.random() < 0.1:
            lender = LENDERS[int(len(LENDERS) * chance.random() ** 4)]
            title = f"{lender.name}, {title}"
            companies = [Company(lender.name, lender.name, True, lender.symbol, lender.isin)]
        elif chance.random() < 0.02:
            title = f"{chance.choice(BORROWERS)}, {title}"
        story = story if story and chance.random() < 0.2 else own_id
        event = Event(
            event="tagged",
            id=own_id,
            revision=1,
            label="Banking" if companies else chance.choice(CLASSES[1:]),
            decided_by="model",
            probabilities={each: round(chance.random(), 4) for each in CLASSES},
            needs_review=False,
            second_opinion=True,
            model="default-2+412",
            banks=[each.name for each in companies],
            watchlist=[],
            companies=companies,
            story=story,
            first_of_story=story == own_id,
            kind="news",
            backfill=False,
            title=title,
            summary=article.summary,
            url=article.url,
            source=f"Invented Source {number % 12}",
            published=article.published,
            tagged_at=at,
            topic=TOPICS[int(len(TOPICS) * chance.random() ** 2)],
            topic_probability=0.9,
            risk=chance.choices(("none", "watch", "serious"), (94, 5, 1))[0],
            risk_probability=0.1,
        )
        corrected = msgspec.structs.replace(event, event="corrected", revision=2, label="Global")
        for each in (event, corrected)[: 1 + (number % 50 == 0)]:
            data = msgspec.Raw(msgspec.json.encode(each))
            yield Revision(Stored(at.timestamp(), data, article.body), each)


def build(archive: Archive, count: int) -> None:
    made, seconds = invented_revisions(count, datetime.now(UTC)), 0.0
    while batch := list(islice(made, 2_000)):
        started = time.perf_counter()
        with archive.writing() as db:
            revisions.add(db, batch)
        seconds += time.perf_counter() - started
    print(f"Written at {count / seconds:,.0f} articles a second", flush=True)


def report(name: str, action: Callable[[], object], times: int = 5) -> None:
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        result = action()
        taken.append((time.perf_counter() - started) * 1000)
    size = result if isinstance(result, int) else ""
    print(f"{name:<58}{statistics.median(taken):8.0f}{max(taken):8.0f}{size:>8}", flush=True)


def time_queries(archive: Archive, settings: Settings, watching: Settings, end: datetime) -> None:
    def find(words: str = "", using: Settings = settings, as_of: datetime | None = None, **by):
        wanted = Filter(using, archive=archive, **by)
        return len(list(islice(search(archive, wanted, words, as_of=as_of), 50)))

    def brief(using: Settings) -> int:
        briefing = build_briefing(archive, Filter(using), end - timedelta(days=1), end)
        as_html(briefing), as_text(briefing)
        return len(briefing.stories)

    find("", watching, watched=True)  # loads the name matcher
    print(f"{'milliseconds, in a running process':<58}  median   worst    rows")
    for words in (
        "",
        "the",
        "bank",
        "ban",
        "bank loans",
        '"repo rate"',
        BORROWERS[0],
        "nosuchword",
    ):
        report(f"search {words}", partial(find, words))
    for company in ("SBI", LENDERS[-1].name, BORROWERS[0], "No Such Mills"):
        report(f"search --company {company}", partial(find, company=company))
    report("search --company, on a list of 300", partial(find, "", watching, company=BORROWERS[0]))
    report("search --watched, on a list of 300", partial(find, "", watching, watched=True))
    report(
        "search --topic --risk --label",
        partial(find, topic="rates", risk="serious", label="Banking"),
    )
    report("search bank --as-of 300d", partial(find, "bank", as_of=end - timedelta(days=300)))
    report("a day's briefing", partial(brief, settings))
    report("a day's briefing, with a list of 300", partial(brief, watching))


def time_commands(folder: Path, watchlist: Path, end: datetime) -> None:
    print("whole commands")
    for arguments in (
        ["search", "nosuchword"],
        ["search", "bank"],
        ["search", "--company", "SBI"],
        ["search", "--company", BORROWERS[0]],
        ["search", "--watched", "--watchlist", str(watchlist)],
        ["brief", "--to", end.isoformat()],
        ["brief", "--watchlist", str(watchlist), "--to", end.isoformat()],
    ):
        command = [BANKWIRE, *arguments, "--data-dir", str(folder)]
        run = partial(subprocess.run, command, capture_output=True, check=True)
        report(" ".join(arguments)[:56], run)


def time_backup(client: Client, archive: Archive, spare: Path) -> None:
    report("backup", partial(back_up, client, spare / "saved.zip", archive), 1)
    with Archive(Settings(data_dir=spare / "restored")) as restored:
        report("restore", partial(restore_backup, client, spare / "saved.zip", restored), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    size = (spare / "saved.zip").stat().st_size / 1e6
    print(f"The backup has {size:,.0f} MB, and both took at most {peak:,.0f} MB of memory")


def time_backfill(folder: Path, count: int) -> None:
    folder.mkdir()
    articles = [invented(number, None, 400 * (number % 4 == 0)) for number in range(count)]
    with daemon(folder), Client(private_url(folder), prefix="bankwire") as client:
        started = time.perf_counter()
        client.submit(articles)
        wait(lambda: read_backlog(client).oldest_ms is None)
        tagged = time.perf_counter()
        wait(lambda: not read_state(client, Settings(data_dir=folder)).waiting)
        print(
            f"A --fast backfill of {count:,} was tagged in {tagged - started:.0f} s, "
            f"and archived {time.perf_counter() - tagged:.0f} s after that"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--articles", type=int, default=2_000_000)
    parser.add_argument("--backup", action="store_true", help="also time a backup and a restore")
    parser.add_argument("--backfill", type=int, help="also time a real daemon on so many articles")
    options = parser.parse_args()
    settings = Settings(data_dir=options.folder)
    with (
        Archive(settings) as archive,
        tempfile.TemporaryDirectory() as spare,
        private_redis(Path(spare)) as redis,
        Client(redis.url) as client,
    ):
        if not archive.exists():
            build(archive, options.articles)
        state = read_state(client, settings)
        year = state.bytes / state.articles * A_DAY * 365
        print(
            f"{state.articles:,} articles: {state.bytes / 1e9:.1f} GB, or {year / 1e9:.1f} a year"
        )
        end = datetime.fromtimestamp(
            archive.query("SELECT max(tagged_at) FROM revisions")[0][0], UTC
        )
        watchlist = Path(spare, "book.txt")
        watchlist.write_text("".join(f"{name} Ltd\n" for name in BORROWERS))
        if options.backup:  # first, so that the peak of memory is its own
            time_backup(client, archive, Path(spare))
        time_queries(archive, settings, msgspec.structs.replace(settings, watchlist=watchlist), end)
        time_commands(options.folder, watchlist, end)
        if options.backfill:
            time_backfill(Path(spare, "backfill"), options.backfill)


if __name__ == "__main__":
    main()
