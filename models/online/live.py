"""A model that answers all its questions, with what it has learned online about each."""

from collections.abc import Sequence

from models.features import Features
from models.model import Corrections, Model, Prediction, Scored
from models.online.learner import Learner, Lesson
from models.online.report import GuardReport
from models.questions import Question
from models.text import Text


class LiveModel:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.learners = {question: Learner(model, question) for question in model.classifiers}

    def predict(
        self, texts: Sequence[Text], *, fast: bool = False
    ) -> tuple[list[Prediction], list[str]]:
        """The live prediction for each text, and the class that the frozen model gives it."""
        scored = Scored(self.model, texts, fast=fast)
        frozen, _ = scored.answers("label")
        predictions = scored.predictions(self.corrections(scored.reading.features))
        return predictions, [self.model.classes[best] for best in frozen.tolist()]

    def corrections(self, features: Features) -> Corrections:
        return {question: each.correction(features) for question, each in self.learners.items()}

    def reports(self) -> dict[Question, GuardReport]:
        return {question: each.report() for question, each in self.learners.items()}

    def learn(self, lessons: Sequence[Lesson]) -> None:
        """Learn lessons in order. One whose answer the model lacks is passed over."""
        for question, learner in self.learners.items():
            own = (each for each in lessons if each.question == question)
            learner.learn([each for each in own if each.answer in learner.classes])
