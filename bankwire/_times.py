"""Times as they travel in messages."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from bankwire._errors import InvalidMessageError


def parse_time(text: str, timezone: str = "Asia/Kolkata") -> datetime:
    """Read a time as UTC, to the second. One with no zone is in `timezone`."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError as error:
        raise InvalidMessageError(f"{text[:60]!r} is not a date") from error
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=ZoneInfo(timezone))
    return moment.astimezone(UTC).replace(microsecond=0)


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
