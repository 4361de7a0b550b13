import pytest

from models.encoder.passages import Prompt
from models.text import Item

passage = Prompt().passage
URL = (
    "https://news.example/news/industry/banking-finance/a-long-slug-of-the-title/articleshow/1.cms"
)


def test_a_passage_is_the_sections_the_title_and_the_summary():
    text = Item("Title", "Summary", "Body", URL, "Source")
    assert passage(text) == "industry banking finance > title | summary"
    assert passage(text, sections=False, summary=False) == "title"


def test_the_body_stands_in_for_a_summary_or_a_title():
    assert passage(Item("Title", body="Body")) == "title | body"
    assert passage(Item(body="Body"), summary=False) == "body"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("HDFC Bank's Q2 profit rises", "hdfc bank’s q2 PROFIT RISES"),
        ("SBI raises ₹1,200 crore", "SBI raises Rs. 1,200 crore"),
        ("SBI raises ₹ 500 crore", "SBI raises Rs500 crore"),
        ("\"We won't\", says 'the' chief", "“We won’t”, says ‘the’ chief"),
        ("U.S. café opens", "US cafe\u0301\u00a0opens"),
        ("half a pair", "half a \ud83d pair"),
    ],
)
def test_case_and_typography_change_nothing(one, other):
    assert passage(Item(one)) == passage(Item(other))


def test_words_that_end_or_begin_with_rs_are_not_rupees():
    assert passage(Item("Lenders. RSS")) == "lenders. rss"


def test_a_passage_is_short_whatever_the_article():
    assert len(passage(Item("a " * 10**6, "", "b " * 10**6, "/c" * 10**6))) < 2_100


def test_a_prompt_chooses_the_sections_and_the_marks():
    text = Item("Title", "Summary", url=URL)
    assert Prompt(48, 1, ": ", ". ").passage(text) == "banking finance: title. summary"
    assert Prompt(sections=0).passage(text) == "title | summary"
