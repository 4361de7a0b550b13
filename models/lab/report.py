"""A comparison as one HTML page, with its charts inline and nothing to fetch."""

import re
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from models.lab.comparison import Comparison


def html_report(comparison: Comparison, file: str) -> str:
    template = Path(__file__).with_name("report.html")
    evaluation = (template.parent.parent / template.name).read_text(encoding="utf-8")
    style = re.findall("<style>.*</style>", evaluation, re.DOTALL)[0]  # the two reports look alike
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    jinja.filters["figure"] = "{:.3f}".format
    jinja.filters["count"] = "{:,}".format
    jinja.filters["percent"] = "{:.1%}".format
    page = jinja.from_string(template.read_text(encoding="utf-8"))
    return page.render(comparison=comparison, file=file, style=style)
