"""A replay's frozen and live curves, as one HTML page with nothing to fetch."""

from math import ceil, floor
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from models.online.replay import Outcome


def html_chart(outcome: Outcome, title: str) -> str:
    # The first points rest on few items, and their swings would flatten the rest.
    curve = outcome.curve[len(outcome.curve) // 10 :]
    values = [value for point in curve for value in (point.frozen, point.live)]
    low = floor(min(values) * 100) / 100
    high = max(ceil(max(values) * 100) / 100, low + 0.01)
    template = Path(__file__).with_name("chart.html").read_text(encoding="utf-8")
    page = Environment(autoescape=True, undefined=StrictUndefined).from_string(template)
    return page.render(outcome=outcome, curve=curve, low=low, high=high, title=title)
