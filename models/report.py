"""An evaluation as one HTML page, with its charts inline and nothing to fetch."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from models.evaluation import Evaluation


def html_report(evaluation: Evaluation, file: str) -> str:
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    jinja.filters["figure"] = "{:.3f}".format
    jinja.filters["count"] = "{:,}".format
    jinja.filters["percent"] = "{:.0%}".format
    return jinja.from_string(template).render(result=evaluation, file=file)
