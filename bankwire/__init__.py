"""bankwire's public contract: typed messages, Redis keys and a small client."""

from bankwire._addresses import default_data_dir, private_socket, private_url, without_secrets
from bankwire._client import Client
from bankwire._errors import BankwireError, InvalidMessageError, MissedEventsError
from bankwire._identity import article_id, clean_url, headline_key
from bankwire._keys import WORKERS, Keys
from bankwire._messages import Article, Company, Event, Feedback, Kind, Offer, ReviewItem, Risk
from bankwire._schema import json_schema
from bankwire._times import day_given, format_time, parse_published, parse_time

__all__ = [
    "WORKERS",
    "Article",
    "BankwireError",
    "Client",
    "Company",
    "Event",
    "Feedback",
    "InvalidMessageError",
    "Keys",
    "Kind",
    "MissedEventsError",
    "Offer",
    "ReviewItem",
    "Risk",
    "article_id",
    "clean_url",
    "day_given",
    "default_data_dir",
    "format_time",
    "headline_key",
    "json_schema",
    "parse_published",
    "parse_time",
    "private_socket",
    "private_url",
    "without_secrets",
]
