"""Learns one question online, with both ensembles and the guard.

Its state depends on the offline model and the order of the lessons, and on nothing else: not on
how they were batched, nor on what was predicted between them.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from models.arrays import Floats
from models.features import Features
from models.model import Model
from models.online.ensembles import OzaBagging, OzaBoosting, seed_of
from models.online.features import online_features, with_feed_scaled
from models.online.guard import Guard
from models.online.kernels import Examples
from models.online.report import GuardReport
from models.online.trust import ROUND, Trust
from models.parallel import in_thread
from models.questions import Question
from models.text import BATCH, Text

# The guard's blend is set again after each round at first. That is costly, and later labels each
# change less.
_EARLY_LABELS, _LATER_REVIEWS = 8 * ROUND, 4 * ROUND


class Lesson(Struct, frozen=True, gc=False):
    """A labeler's answer to one question about one text."""

    id: str
    text: Text
    answer: str
    labeler: str
    question: Question = "label"
    opinion: str = ""  # the encoder's, if it was asked when the text was tagged


class Learner:
    def __init__(self, model: Model, question: Question) -> None:
        self.model, self.question = model, question
        self.frozen = frozen = model.classifiers[question]
        self.classes = frozen.classes
        self._guard = Guard(frozen.reference)
        self._trust = Trust(frozen.reference, model.reader)

    @cached_property
    def ensembles(self) -> tuple[OzaBagging, OzaBoosting]:
        """Made when first needed, so that a question with no labels takes no memory."""
        arguments = (self.classes, self.frozen, self.model.reader.idf)
        return OzaBagging(*arguments), OzaBoosting(*arguments)

    @property
    def has_effect(self) -> bool:
        return bool(self._guard.labels and self._guard.strength)

    def correction(self, features: Features) -> Floats | float:
        """What to add to the frozen model's scores, given the online features."""
        if not self.has_effect:
            return 0.0
        if self._guard.one_sided:  # then a feed's weights show only whose items get labelled
            features = with_feed_scaled(features, 1 - self._guard.one_sided)
        return self._guard.blend([each.corrections(features) for each in self.ensembles])

    def learn(self, lessons: Sequence[Lesson]) -> None:
        # A review replaces the one before it, so only the last is made.
        total = self._guard.labels + len(lessons)
        unreviewed = total % (ROUND if total < _EARLY_LABELS else _LATER_REVIEWS)
        if (before := len(lessons) - unreviewed) > 0:
            self._learn_all(lessons[:before])
            corrections = [e.corrections(self.frozen.reference.features) for e in self.ensembles]
            self._guard.review(corrections, self._trust.careless_share())
        self._learn_all(lessons[max(before, 0) :])

    def report(self) -> GuardReport:
        return self._guard.report(self._trust.doubted())

    def _learn_all(self, lessons: Sequence[Lesson]) -> None:
        batches = (self._examples(lessons[at : at + BATCH]) for at in range(0, len(lessons), BATCH))
        each_of = in_thread if len(lessons) > BATCH else map
        for examples, corrections in each_of(self._learn_examples, batches):
            self._guard.record(examples, *corrections)

    def _learn_examples(self, examples: Examples) -> tuple[Examples, list[Floats]]:
        return examples, [each.learn(examples) for each in self.ensembles]

    def _examples(self, lessons: Sequence[Lesson]) -> Examples:
        """Read the next lessons, and weigh how far to believe each."""
        texts = [lesson.text for lesson in lessons]
        reading = self.model.read(texts)
        frozen = self.frozen.scores(reading.features)
        self.model.add_opinions(self.question, frozen, [lesson.opinion for lesson in lessons])
        labels = np.array([self.classes.index(lesson.answer) for lesson in lessons])
        seeds = np.array([seed_of(lesson.id, lesson.answer) for lesson in lessons], np.uint64)
        beliefs = self._trust.weigh([lesson.labeler for lesson in lessons], texts, frozen, labels)
        return Examples(online_features(texts, reading), frozen, labels, beliefs, seeds)
