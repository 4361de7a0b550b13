"""`bankwire run`: the daemon."""

import sys
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from bankwire import BankwireError, Client
from scrapers.sources import Source, load_sources
from worker import daemon
from worker.cli.configured_sources import configured_sources
from worker.cli.display import Display
from worker.cli.logs import log_to_stderr, notices
from worker.cli.options import REDIS, with_settings
from worker.ops import server_checks
from worker.ops.loops import repeat
from worker.ops.loss_check import LossCheck
from worker.ops.private_redis import private_redis
from worker.settings import Settings

if TYPE_CHECKING:
    from worker.notify.destinations import Destination
    from worker.notify.rules import Rule

ROLES = ("scraper", "worker", "desk", "notifier")
_DESK = ("desk_port", "desk_host", "desk_url", "desk_user_header")


@with_settings(
    *REDIS, "model", "lenders", "watchlist", "kinds", "fast", *_DESK, "metrics_port", "log_format"
)
def run(
    settings: Settings,
    roles: Annotated[
        str,
        Option(envvar="BANKWIRE_ROLES", metavar="LIST", help="Any of the four, with commas."),
    ] = ",".join(ROLES),
) -> None:
    """Run the daemon: scrape, tag, learn, alert and serve the desk until stopped.

    With no Redis URL it starts a private server, and stops it at the end. SIGTERM or Ctrl-C
    finishes the work in hand first.
    """
    chosen = _roles(roles)
    log_to_stderr(as_json=settings.log_format == "json")
    stop = daemon.stop_on_signals()
    with ExitStack() as stack:
        # Each part is imported only if it runs, which keeps a worker small and quick to start.
        if settings.demo and "scraper" in chosen:
            from worker.demo.site import demo_sources

            sources = load_sources(stack.enter_context(demo_sources()))
        else:
            sources = configured_sources(settings)
        rules = _rules(settings, chosen) if "notifier" in chosen else []
        private = None if settings.redis_url else stack.enter_context(private_redis(settings.home))
        client = stack.enter_context(server_checks.connect(settings))
        server_checks.check_fit_for_daemon(client)
        losses = LossCheck(client, settings)
        losses.report()

        polled = sources if "scraper" in chosen else []
        if settings.metrics_port is not None:
            from worker.ops.monitoring import monitoring

            names = [source.name for source in polled]
            address = stack.enter_context(monitoring(client, settings, names))
            notices.info("Metrics: %s/metrics", address)

        jobs: list[daemon.Job] = [partial(repeat, "The check for lost labels", losses.watch)]
        if private:
            jobs.append(partial(repeat, "The private server", private.ensure_running, pause=1))
        if "desk" in chosen:
            from worker.desk import server as desk

            listener = stack.enter_context(desk.listen(settings))
            jobs += desk.desk_jobs(client, settings, listener)
            is_private = sys.stderr.isatty() and settings.log_format == "text"
            desk_link = desk.link(settings, listener, with_token=is_private)

        def show_desk() -> None:
            if "desk" in chosen:
                notices.info("The desk: %s", desk_link)

        if "worker" in chosen:
            notices.info("Loading the model.")
            jobs += daemon.worker_jobs(client, settings)
        if "scraper" in chosen:
            jobs.append(_scraper_job(sources, client, settings))
        if rules or (settings.demo and {"scraper", "notifier"} <= set(chosen)):
            from worker.demo.notices import demo_rules
            from worker.notify.destinations import trusting
            from worker.notify.notifier import Notifier

            stack.enter_context(trusting(settings.ca_file))
            own = stack.enter_context(settings.client())  # so that many rules leave others room
            rules = rules or demo_rules(afterwards=show_desk)  # or its link would scroll away
            jobs += daemon.notifier_jobs([Notifier(own, settings, *each) for each in rules])

        display = Display(client, settings, polled)
        show_desk()
        display.greet(chosen)
        with daemon.running(jobs, stop):
            repeat("The display", display.step, stop)
    notices.info("Stopped.")


def _rules(settings: Settings, roles: list[str]) -> list[tuple["Rule", list["Destination"]]]:
    if not (settings.alerts or settings.briefings):
        return []
    from worker.notify.destinations import destinations_of
    from worker.notify.rules import read_rules

    rules = read_rules(settings)
    for rule in rules:
        if rule.watched and "worker" in roles and not settings.watchlist:
            raise BankwireError(f"{rule} is for watched companies, but no watchlist is set")
    return [(rule, destinations_of(rule)) for rule in rules]


def _scraper_job(sources: list[Source], client: Client, settings: Settings) -> daemon.Job:
    from scrapers.service import scrape

    job = partial(scrape, sources, client, user_agent=settings.user_agent, ca_file=settings.ca_file)
    if all(source.filings == "all" for source in sources):
        return job
    from worker.followed import FollowedCompanies

    return partial(job, followed=FollowedCompanies(settings).among)


def _roles(text: str) -> list[str]:
    chosen = [name for part in text.lower().split(",") if (name := part.strip())]
    if not chosen or set(chosen) - set(ROLES):
        raise BadParameter(f"{text!r}: choose among {', '.join(ROLES)}", param_hint="--roles")
    return chosen
