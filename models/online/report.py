"""The guard's state, for people and for `status`. It imports nothing heavy."""

from typing import Literal

from msgspec import Struct

from models.wording import counted


class GuardReport(Struct, frozen=True):
    state: Literal["frozen", "learning", "damped", "fallback"]
    labels: int
    weights: dict[str, float]
    """How much of each ensemble's correction is added to the frozen model's scores."""
    label_accuracy: dict[str, float]
    """On labels since the last drift, each scored before it was learned."""
    drifts: int
    doubted_labelers: list[str]

    @property
    def summary(self) -> str:
        labels = counted(self.labels, "label")
        labels_do = counted(self.labels, "label does", "labels do")
        whose = "its" if self.labels == 1 else "their"
        learned = {
            "frozen": "no labels to learn yet, so the frozen model answers",
            "learning": f"learning from {labels}",
            "damped": f"{labels_do} some harm, so {whose} effect is reduced",
            "fallback": f"{labels_do} harm, so it fell back to the frozen model",
        }[self.state]
        doubted = ", ".join(self.doubted_labelers)
        return f"{learned}; doubts the labels of {doubted}" if doubted else learned
