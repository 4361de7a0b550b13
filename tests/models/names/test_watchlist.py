import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import DataError
from models.names.companies import Companies, Company
from models.names.review import review
from models.names.watchlist import read_watchlist
from models.text import Item

LIST = """id,name,aliases
007,Zorvan Steel Pvt. Ltd.,ZSL; Zorvan Ispat
B-2,Delta Ltd,
B-3,Quill & Heron,"Q&H, Quill-Heron"
B-4,Network18,
B-5,Network,N/A
,Dr. Vell's Labs,
B-7,Zorvan Steel Tubes,
B-8,Unit 41,
B-9,"Osprey, Inc.",Osprey Holdings (India) Limited
"""


def read(tmp_path, text):
    (path := tmp_path / "watch.csv").write_text(text)
    return Companies(watchlist=path)


def matches(companies, *texts):
    items = [Item(each) if isinstance(each, str) else each for each in texts]
    return [names.watchlist for names in companies.find(items)]


@pytest.mark.parametrize(
    ("title", "ids"),
    [
        ("ZORVAN STEEL defaults; ZSL's lenders meet", ["007"]),
        ("Zorvan Steel Tubes lists", ["B-7"]),
        ("Zorvan Steelworks and Azorvan Steel", []),
        ("A win for Zorvan. Steel prices rise", []),
        ("Zorvan, steel ministry in talks", []),
        ("Delta variant spreads", []),
        ("Delta Limited and Quill and Heron merge", ["B-2", "B-3"]),
        ("Network18 gains", ["B-4"]),
        ("Dr Vell’s Labs recalls a drug", ["Dr. Vell's Labs"]),
        ("Unit 42 and Unit 410 and Unit 41.5, says N/A", []),
        ("Fire at Unit 41.", ["B-8"]),
        ("Osprey Inc cuts jobs", ["B-9"]),
        ("Osprey Holdings India cuts jobs", ["B-9"]),
    ],
)
def test_names_match_as_whole_words(tmp_path, title, ids):
    assert matches(read(tmp_path, LIST), *[Item(title)]) == [ids]


def test_the_summary_and_the_whole_body_are_searched(tmp_path):
    texts = [Item("a", "ZSL"), Item("Zorvan", "Steel"), Item("a", "", "word " * 90_000 + "Q&H")]
    assert matches(read(tmp_path, LIST), *texts) == [["007"], [], ["B-3"]]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffBorrowers as of March\n\nBorrower ID;Company Name;Alias\n1;Zorvan Steel;ZSL\n;;\n",
        "ID,Name,Alias 1,Alias 2\n1,Zorvan Steel,Zorvan Ispat,ZSL\n",
        "name,id\nZorvan Steel,1\nZSL,1\n",
        "# Ours, by name\n#,Name,ID,Aliases\n7,Zorvan Steel,1,ZSL\n# gone: Heron, Ibis\n",
    ],
)
def test_a_list_as_people_save_it(tmp_path, text):
    assert matches(read(tmp_path, text), *[Item("ZSL"), Item("Zorvan Steel")]) == [["1"], ["1"]]


def test_a_list_may_have_no_names(tmp_path):
    assert matches(read(tmp_path, "id,name\n"), *[Item("ZSL")]) == [[]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("B1,Zorvan Steel\nB2,Delta\n", "no header has a column such as"),
        ("id,firm's title\n1,Zorvan\n", "no column is headed `name`"),
        ("id,name\n1,Zorvan\n2,\n", "row 3: it has no name"),
        ('id,name\n1,"Zorvan\n', "row 2: a quote is not closed"),
        ("id,name\n1," + "x" * 301, "row 2: a name is longer than 300"),
    ],
)
def test_a_faulty_list_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(DataError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "found", "not_found"),
    [
        ("The Heron Sugars Limited", ["Heron Sugars misses a payment"], ["The heron returns"]),
        ("M/s. Quill Agro Foods Pvt. Ltd.", ["Lenders take Quill Agro to NCLT"], []),
        ("Marlow Yule & Company Limited", ["Marlow Yule and Co sells an estate"], []),
        ("Osprey Cables Co. Ltd. (in liquidation)", ["Osprey Cables auditor quits"], []),
        ("Nerul Paints Corporation Limited", ["Nerul Paints Corp falls"], ["Paints corporation"]),
        ("ZORVAN INDUSTRIES (INDIA) LTD", ["Zorvan Inds defaults", "Zorvan shares fall"], []),
        ("K. P. Zorvan Mills Ltd", ["KP Zorvan Mills shuts", "K.P. Zorvan Mills shuts"], []),
        ("KP Zorvan Mills Ltd", ["K. P. Zorvan Mills shuts"], []),
        (
            "Ibis Wires Ltd (formerly Osprey Cables Ltd)",
            ["Osprey Cables sued", "Ibis Wires sued"],
            [],
        ),
        ("SpiceJet Ltd", ["SpiceJet grounds planes", "Spicejet's pilots quit"], []),
        ("Vedanta Limited", ["Vedanta readies a plant"], ["Vedanta Resources sells bonds"]),
        ("Trent Limited", ["Trent shares fall", "Trent Q2 profit"], ["Trent Boult hits a six"]),
        ("Delta Corp Limited", ["Delta Corp fined"], ["Delta shares fall", "Delta variant"]),
        ("Oil India Limited", ["Oil India strikes gas"], ["Oil shares rise", "The oil India buys"]),
        ("Godrej Consumer Products Ltd", ["Godrej Consumer slips"], ["Godrej Properties profit"]),
        ("Suzlon Energy Ltd", ["Suzlon bags an order"], []),
        ("Wipro Suppliers Pvt Ltd", ["Wipro Suppliers sued"], ["Wipro shares fall"]),
        ("Royal Iron Limited", [], ["RIL shares fall"]),
        ("Noida Toll Bridge Company Ltd", ["Noida Toll Bridge loses"], ["Noida plant shut"]),
        ("Tata Consultancy Services Ltd", ["TCS wins a UK deal"], ["Tata Steel profit"]),
        ("Zorvan Quill Heron Works Ltd", ["ZQHW sued", "ZQHWL sued"], ["zqhw sued"]),
        ("Indian Railway Finance Corporation", ["IRFC raises funds"], ["Indian Railway fares"]),
        ("Kotak Mahindra Bank Ltd", ["Kotak Bank fined"], ["Kotak Securities fined"]),
        ("Bajaj Finance Limited", ["Bajaj Fin gains"], ["Bajaj Finserv gains", "Bajaj Auto gains"]),
        (
            "Bank of India",
            ["Bank of India fined"],
            ["Reserve Bank of India", "State Bank of India"],
        ),
        ("Indian Bank", ["Indian Bank fined"], ["South Indian Bank fined", "An Indian bank fined"]),
        ("Punjab National Bank", ["PNB fined"], ["PNB Housing fined", "Philippine PNB fined"]),
        ("Larsen & Toubro Ltd", ["L&T wins"], ["L&T Finance wins", "L&T Technology wins a deal"]),
        ("Life Insurance Corporation of India", ["LIC fined"], ["HDFC Life Insurance shares fall"]),
        ("Axis India Pvt Ltd", ["Axis India Pvt Ltd sued"], ["Axis Bank fined"]),
        ("Café Osprey Foods Ltd", ["Cafe Osprey Foods sued"], ["Café shares fall"]),
        ("The Hindu", ["The Hindu sued"], ["A Hindu festival"]),
        ("Siemens Limited", ["Siemens shares fall in Mumbai"], ["Siemens shares fall in Germany"]),
    ],
)
def test_a_legal_name_finds_the_names_in_print_and_no_others(tmp_path, name, found, not_found):
    results = matches(read(tmp_path, f'id,name\n1,"{name}"'), *found, *not_found)
    assert results == [["1"]] * len(found) + [[]] * len(not_found)


def test_a_short_name_that_two_companies_share_finds_neither(tmp_path):
    companies = read(tmp_path, "Zorvan Steel Tubes Ltd\nZorvan Steel Wires Ltd\n")
    assert matches(companies, "Zorvan Steel shares fall", "Zorvan shares fall") == [[], []]


def test_an_alias_counts_in_any_case_whoever_else_has_it(tmp_path):
    companies = read(tmp_path, "id,name,aliases\n1,Bank of Baroda,BOBCARD; green field")
    assert matches(companies, "Bobcard fined", "A green field", "Dena Bank sued") == [["1"]] * 3


def test_two_rows_for_one_company_both_match(tmp_path):
    companies = read(tmp_path, "id,name\n1,Quill Agro Foods Ltd\n2,QUILL AGRO FOODS\n3,SBI\n4,SBI")
    first, second = companies.find([Item("Quill Agro defaults"), Item("State Bank of India sues")])
    assert (first.watchlist, second.watchlist) == (["1", "2"], ["3", "4"])
    assert [each.watchlist_id for each in second.companies] == ["3", "4"]
    assert second.banks == ["State Bank of India"]


@pytest.mark.parametrize(
    "text",
    [
        "SYMBOL,NAME OF COMPANY, SERIES, ISIN NUMBER\nZORVST,Zorvan Steel Limited,EQ,INE000Z01011",
        "Security Code,Issuer Name,Security Id,Security Name,Status,ISIN No\n"
        "599999,Zorvan Steel Limited,ZORVST,ZORVAN STEEL LTD.-$,Active,INE000Z01011,,,",
    ],
)
def test_an_exchanges_download_is_a_watchlist(tmp_path, text):
    (names,) = read(tmp_path, text).find([Item("Steel slips", "ZORVST fell most.")])
    expected = Company("Zorvan Steel Limited", "ZORVST", False, "ZORVST", "INE000Z01011", "ZORVST")
    assert names.companies == [expected]


def test_a_plain_list_has_a_name_on_each_line(tmp_path):
    text = (
        "\ufeff# Borrowers: name, id\r\n\r\nZorvan Steel  # stressed\r\n#Heron\r\nOsprey, Inc.\r\n"
    )
    (path := tmp_path / "names.txt").write_bytes(text.encode())
    assert [row.id for row in read_watchlist(path)] == ["Zorvan Steel", "Osprey, Inc."]


def test_an_excluded_phrase_cancels_its_mention_or_else_the_article(tmp_path):
    companies = read(tmp_path, "name,aliases,Exclude\nOsprey Cables,Osprey,Osprey Club; cricket")
    titles = ("Osprey Club opens", "Osprey Club sues Osprey", "Osprey backs cricket", "Osprey sued")
    assert list(map(bool, matches(companies, *titles))) == [False, True, False, True]


def test_a_review_points_out_common_and_colliding_rows(tmp_path):
    (path := tmp_path / "watch.csv").write_text(
        "id,name,aliases\n1,Zorvan Steel Ltd,ZSL\n2,Zorvan Sugars Ltd,ZSL\n3,Ibis Wires Ltd,Power"
    )
    steel, _, wires = review(path)
    assert {"Zorvan Steel", "ZSL"} <= set(steel.spellings)
    assert steel.warnings[0] == "'ZSL' collides with 2" and "'Zorvan'" in steel.warnings[1]
    assert wires.warnings == ["'Power' is too common: it may match news about something else"]


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    return read(tmp_path_factory.mktemp("list"), LIST)


WORDS = ["Zorvan", "Steel", "ZSL", "SBI", "Sarus", "Co-op.", "Bank", "’s", "&", ",", "é", "\0", "ﬁ"]
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=9).map(" ".join)


@given(st.lists(st.builds(Item, TEXTS, TEXTS), max_size=4))
def test_a_match_quotes_its_own_text_and_ignores_the_rest_of_the_batch(listed, items):
    for item, names in zip(items, listed.find(items), strict=True):
        assert [names] == listed.find([item])
        for each in names.companies:
            assert each.text and each.text in (item.title if each.in_title else item.summary)


@given(TEXTS.filter(lambda name: any(map(str.isalnum, name))))
def test_any_name_can_be_watched(tmp_path_factory, name):
    (path := tmp_path_factory.getbasetemp() / "any.jsonl").write_text(json.dumps({"name": name}))
    assert len(review(path)) == 1
