"""Learns one question online, with both ensembles and the guard.

Its state depends on the offline model and the order of the lessons, and on nothing else: not on
how they were batched, nor on what was predicted between them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Floats
from models.ensemble import softmax
from models.features import Features
from models.model import Model
from models.online.ensembles import OzaBagging, OzaBoosting, seed_of
from models.online.guard import Guard
from models.online.kernels import Examples
from models.online.report import GuardReport
from models.online.trust import Subjects, Trust
from models.questions import Question
from models.text import Item, Text

ROUND = 16
"""Trust and the guard's blend are brought up to date after every this many labels."""


class Lesson(NamedTuple):
    """A labeler's answer to one question about one text."""

    id: str
    text: Text
    answer: str
    labeler: str
    question: Question = "label"


class Learner:
    def __init__(self, model: Model, question: Question) -> None:
        self.model, self.question = model, question
        self.frozen = frozen = model.classifiers[question]
        self.classes = classes = frozen.classes
        self.ensembles = (OzaBagging(classes, frozen), OzaBoosting(classes, frozen))
        self._guard = Guard(frozen.reference)
        self._trust = Trust(frozen.reference)
        self._contradictions: list[tuple[str, float, float, Subjects]] = []

    def correction(self, features: Features) -> Floats | float:
        """What to add to the frozen model's scores."""
        if not (self._guard.labels and self._guard.strength):
            return 0.0
        return self._guard.blend([each.corrections(features) for each in self.ensembles])

    def learn(self, lessons: Sequence[Lesson]) -> None:
        start = 0
        while start < len(lessons):
            end = start + ROUND - self._guard.labels % ROUND
            self._learn_within_round(lessons[start:end])
            if self._guard.labels % ROUND == 0:
                for contradiction in self._contradictions:
                    self._trust.observe(*contradiction)
                self._contradictions.clear()
                # A review is costly and replaces the one before it, so only the last is made.
                if len(lessons) - end < ROUND:
                    self._review()
            start = end

    def report(self) -> GuardReport:
        return self._guard.report(self._trust.doubted())

    def _review(self) -> None:
        reference = self.frozen.reference.features
        corrections = [each.corrections(reference) for each in self.ensembles]
        self._guard.review(corrections, self._trust.doubted_share())

    def _learn_within_round(self, lessons: Sequence[Lesson]) -> None:
        model, trust = self.model, self._trust
        features = model.read([lesson.text for lesson in lessons]).features
        frozen = self.frozen.scores(features)
        labels = np.array([self.classes.index(lesson.answer) for lesson in lessons])
        labelers = [lesson.labeler for lesson in lessons]
        seeds = np.array([seed_of(lesson.id, lesson.answer) for lesson in lessons], np.uint64)
        # By the frozen model alone, so that wrong labels can't lend trust to more of their kind.
        plausible = trust.plausibility(softmax(frozen), labels)
        beliefs = list(map(trust.belief, labelers, plausible.tolist()))

        examples = Examples(features, frozen, labels, np.array(beliefs), seeds)
        scores = [frozen, *(frozen + each.learn(examples) for each in self.ensembles)]
        chances = softmax(np.vstack(scores)).reshape(len(scores), len(lessons), -1)
        answers = chances.argmax(axis=2)
        losses = -np.log(chances[:, np.arange(len(lessons)), labels] + 1e-3)
        for result in zip(labels.tolist(), answers.T.tolist(), losses.T.tolist(), strict=True):
            self._guard.score_label(*result)

        if contradicted := np.flatnonzero(answers[0] != labels).tolist():
            headlines = model.read([Item(lessons[at].text.title) for at in contradicted]).features
            subjects = trust.subjects(headlines, labels[contradicted].tolist())
            self._contradictions += [
                (labelers[at], float(plausible[at]), beliefs[at], about)
                for at, about in zip(contradicted, subjects, strict=True)
            ]
