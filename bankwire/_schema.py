"""The contract as a JSON Schema, generated from the message types."""

from typing import Any

import msgspec

from bankwire._messages import Article, Event, Feedback, Offer


def json_schema() -> dict[str, Any]:
    """It validates an event. Its `$defs` also hold `Article`, `Feedback` and `Offer`."""
    (event, *_), types = msgspec.json.schema_components([Event, Article, Feedback, Offer])
    # On the wire, an import's article lies flat among the feedback's own fields.
    del types["Feedback"]["properties"]["article"]
    types["Offer"]["properties"]["skipped_by"]["default"] = []  # JSON has no tuples
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **event, "$defs": types}
