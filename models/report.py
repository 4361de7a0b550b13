"""An evaluation as one HTML page."""

from models.evaluation import Evaluation
from models.page import render


def html_report(evaluation: Evaluation, file: str) -> str:
    return render("report.html", result=evaluation, file=file)
