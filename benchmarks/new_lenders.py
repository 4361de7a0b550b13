"""Invented lenders whose names don't say so, and differently worded stories about each."""

from models.online.learner import Lesson
from models.online.live import LiveModel
from models.text import Item

NAMES = [
    "Zorvath", "Kelmora", "Trivanta", "Ondrel", "Pashvik", "Luminoq", "Darvesa", "Quillon",
    "Merunga", "Sovatri", "Haldrex", "Vintora", "Brelka", "Anjoria", "Tesvan",
]  # fmt: skip
CORRECTED = [
    "{} posts a 14% rise in quarterly profit",
    "{} appoints a new chief executive",
    "Shares of {} fall 4% after block deal",
    "{} to raise Rs 600 crore through a rights issue",
    "{} plans expansion in southern states",
]
UNSEEN = [
    "{} board approves interim dividend",
    "Promoter trims stake in {}",
    "{} stock hits a 52-week high",
    "{} Q3 results: revenue grows 9%",
    "CFO of {} resigns",
    "Private equity firm in talks to buy {}",
    "{} files draft papers for IPO",
    "Brokerage upgrades {}, sees 20% upside",
    "{} aims to double its business in three years",
    "Auditor flags concerns at {}",
]


def found(live, name):
    """How many of the ten unseen stories are tagged Banking."""
    predictions, _ = live.predict([Item(story.format(name)) for story in UNSEEN])
    return sum(prediction.label == "Banking" for prediction in predictions)


def missed_by(model, count=10):
    return [name for name in NAMES if found(LiveModel(model), name) <= 1][:count]


def correct(live, name):
    titles = [story.format(name) for story in CORRECTED]
    live.learn([Lesson(title, Item(title), "Banking", "simulated") for title in titles])
