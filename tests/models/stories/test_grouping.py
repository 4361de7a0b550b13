"""Every headline here is invented."""

from functools import cache

import pytest

from models.names.companies import Companies
from models.stories.index import CAPACITY, StoryIndex
from models.stories.lexicon import IS_LENDER, lender_term
from models.stories.sketches import SKETCH, Sketcher
from models.text import Item
from models.text.tokens import tokenize

HOUR = 3_600
PROFIT = "Canara Bank Q2 net profit rises 18% to Rs 4,612 crore"
PENALTY = "RBI imposes Rs 2 crore penalty on Axis Bank over KYC lapses"


@pytest.fixture(scope="module")
def sketcher():
    return Sketcher()


@cache
def companies():
    return Companies()


def sketch(sketcher, texts, hours=None):
    """Each text is a title, and perhaps a summary after " || "."""
    strings = [part for text in texts for part in text.partition(" || ")[::2]]
    seconds = [1_800_000_000 + HOUR * each for each in hours or [0] * len(texts)]
    named = companies().find(list(map(Item, strings[::2], strings[1::2])))
    banks = [names.banks for names in named]
    return sketcher.sketch(tokenize(strings), seconds, [""] * len(texts), banks)


@pytest.fixture
def firsts(sketcher):
    """For each text, the position of its story's first."""

    def group(*texts, hours=None):
        sketches = sketch(sketcher, texts, hours)
        StoryIndex(sketcher.lexicon.choices).add(sketches, match=True)
        return [row - back for row, back in enumerate(sketches["first"].tolist())]

    return group


@pytest.mark.parametrize(
    "pair",
    [
        (PROFIT, PROFIT.upper()),
        (PROFIT, "Canara Bank Q2 results: PAT jumps 18.2% to ₹4,611.7 cr on lower provisions"),
        (PROFIT, "Canara Bank posts Q2 profit of over Rs 46 billion, up 18 per cent"),
        (PENALTY, "Reserve Bank fines Axis Bank ₹1.96 crore for KYC violations"),
        ("SBI cuts MCLR by 25 bps", "State Bank of India lowers lending rates by 0.25%"),
        ("रिज़र्व बैंक ने रेपो दर घटाई", "रिज़र्व बैंक ने रेपो दर घटाई"),
    ],
)
def test_rewrites_share_a_story(firsts, pair):
    assert firsts(*pair, hours=[0, 5]) == [0, 0]


@pytest.mark.parametrize(
    "pair",
    [
        (PENALTY, PENALTY.replace("Axis", "ICICI")),
        (PENALTY, PENALTY.replace("2 crore", "3 crore")),
        (PENALTY, PENALTY.replace("2 crore", "2 lakh")),
        (PENALTY, PENALTY.replace("Axis", "Kestrel")),
        (PROFIT, PROFIT.replace("Q2", "Q3")),
        (PROFIT, PROFIT.replace("rises", "falls")),
        (PROFIT, PROFIT.replace("18%", "31%")),
        (PROFIT, PROFIT.replace("4,612", "4,618")),
        ("RBI cuts repo rate to 6%", "RBI cuts repo rate to 6.25%"),
        ("Yes Bank to sell its card business", "Yes Bank not to sell its card business"),
        ("Yes Bank in talks to sell card unit", "Yes Bank denies talks to sell card unit"),
        ("RBI approves Zorvan's bank licence", "RBI rejects Zorvan's bank licence"),
        ("RBI fines three co-operative banks", "RBI fines five co-operative banks"),
        (
            "RBI fines Zorvan Sahakari Bank, Nashik, Rs 5 lakh",
            "Rs 5 lakh penalty for Nashik's Quillet Sahakari Bank from RBI",
        ),
        (
            "ICICI Bank allots 52,100 shares under ESOP",
            "ICICI Bank allots 81,440 shares under ESOP",
        ),
        (
            "UCO Bank allots shares || The lender has allotted 52,100 equity shares to staff.",
            "UCO Bank allots shares || The lender has allotted 81,440 equity shares to staff.",
        ),
    ],
)
def test_what_differs_in_substance_stays_apart(firsts, pair):
    assert firsts(*pair) == [0, 1]


@pytest.mark.parametrize(
    ("title", "lenders"),
    [
        ("Axis of evil speech recalled", []),
        ("Axis cuts home loan rates", ["Axis Bank"]),
        ("SBI Mutual Fund and Yes Bank Securities name new chiefs", []),
        ("SBI and Yes Bank name new chiefs", ["State Bank of India", "Yes Bank"]),
    ],
)
def test_a_story_has_the_lenders_that_its_event_has(sketcher, title, lenders):
    assert companies().find([Item(title)])[0].banks == lenders
    (terms,) = sketch(sketcher, [title])["terms"]
    found = {term >> 8 for term in terms.tolist() if term & IS_LENDER}
    assert found == {lender_term(name) >> 8 for name in lenders}


def test_a_copy_matches_when_only_one_shows_its_name_to_be_a_lenders(firsts):
    title = "Axis opens a campus in Nashik"
    assert firsts(f"{title} || The bank will train its loan officers there.", title) == [0, 0]


def test_different_news_of_one_firm_stays_apart(firsts):
    titles = [
        "Zorvan Small Finance Bank applies for a universal banking licence",
        "Zorvan Small Finance Bank raises fixed deposit rates by 25 basis points",
        "Zorvan Small Finance Bank's mobile app is down for hours",
        "Quillet Microfinance raises Rs 300 crore to lend to women borrowers",
        "Quillet Microfinance's collections slip as borrowers' stress spreads",
        "Canara Bank board approves a Rs 5,000 crore share sale",
        "Canara Bank names a new managing director after RBI approval",
    ]
    assert firsts(*titles) == list(range(len(titles)))


def test_reports_of_a_new_chief_share_few_words_but_one_story(firsts):
    assert firsts(
        "Federal Bank names Tarini Velankar as MD and CEO from March 3",
        "Federal Bank shares jump 4% as RBI clears appointment of Tarini Velankar",
        "Tarini Velankar, a career treasury hand, will be the new boss at Federal Bank",
        "Federal Bank appoints Omkar Zutshi as CFO",
    ) == [0, 0, 0, 3]


def test_a_story_lasts_three_days_from_its_first_in_any_order(firsts):
    assert firsts(*[PENALTY] * 5, hours=[0, 900, 60, -20, 100]) == [0, 1, 0, 0, 4]


def test_each_days_market_report_is_its_own(firsts):
    report = "Sensex, Nifty end higher as bank stocks rally"
    assert firsts(report, report, report, hours=[0, 2, 24]) == [0, 0, 2]


def test_a_vague_headline_does_not_join_two_amounts(firsts):
    vague = "RBI imposes penalty on Axis Bank over KYC lapses"
    assert firsts(vague, PENALTY, PENALTY.replace("2 crore", "9 crore")) == [0, 0, 2]


def test_a_copy_is_found_among_thousands_like_it(firsts):
    titles = [f"HDFC Bank opens branch {number} in Pune" for number in range(5_000)]
    assert firsts(*titles, titles[7]) == [*range(5_000), 7]


def test_what_is_taken_back_or_too_old_is_not_matched(sketcher):
    index = StoryIndex(sketcher.lexicon.choices)

    def back(title):
        sketches = sketch(sketcher, [title])
        index.add(sketches, match=True)
        return sketches["first"][0]

    assert [back(PROFIT), back(PENALTY)] == [0, 0]
    index.take_back(1)
    assert [back(PENALTY), back(PROFIT)] == [0, 2]
    index.add(sketch(sketcher, ["Filler"]).repeat(CAPACITY - 1), match=False)
    assert [back(PENALTY), back(PENALTY)] == [0, 1]


def test_a_sketch_is_as_small_as_the_docs_say():
    assert SKETCH.itemsize == 256
