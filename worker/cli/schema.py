"""`bankwire schema`: the contract as a JSON Schema."""

import json


def schema() -> None:
    """Print the JSON Schema of events, articles, feedback and offers."""
    from bankwire import json_schema

    print(json.dumps(json_schema(), indent=2))
