import pytest

from models.errors import DataError
from models.model import Model
from models.names.companies import Companies, Company
from models.names.lenders import PACKAGED, read_lenders
from models.text import Item


@pytest.fixture(scope="module")
def companies():
    return Companies()


@pytest.mark.parametrize(
    ("title", "banks"),
    [
        ("Bank of India cuts rates", ["Bank of India"]),
        ("Reserve Bank of India fines Central Bank of India", ["Central Bank of India"]),
        (
            "State Bank of India and SBI's rival PNB",
            ["State Bank of India", "Punjab National Bank"],
        ),
        ("RBI, World Bank and State Bank of Pakistan meet", []),
        ("SBI Life, HDFC AMC, ICICI Prudential and Kotak Securities gain", []),
        ("Bank of India Mutual Fund launches a scheme", []),
        ("HDFC, Bank of Baroda gain", ["HDFC Bank", "Bank of Baroda"]),
        ("Public sector Bank of Baroda gains", ["Bank of Baroda"]),
        ("Indiabulls Housing Finance slips", ["Sammaan Capital"]),
        ("Syndicate Bank staff retire", ["Canara Bank"]),
        (
            "PNB Housing and SBI Card gain",
            ["PNB Housing Finance", "SBI Cards and Payment Services"],
        ),
        ("INDUSINDBK, j&k bank slip", ["IndusInd Bank", "Jammu & Kashmir Bank"]),
        ("South Indian Bank is not the largest Indian bank", ["South Indian Bank"]),
        ("Indian banks gain", []),
        ("BoB cuts home loan rates", ["Bank of Baroda"]),
        ("Bob spins on his axis", []),
        ("Bob wants a loan from an Indian bank", []),
        ("Rec director to lead youth team", []),
        ("REC names a director", ["REC"]),
        ("Nigeria's BOI lends Rs 500 crore to small firms", []),
        ("BOI approves loans for Thai data centres", []),
        ("BOI raises deposit rates", ["Bank of India"]),
        ("PNB's income rises as Philippine lending grows", []),
        ("PNB wins Rs 200 crore case in a London court", ["Punjab National Bank"]),
        ("SBI opens a branch in London", ["State Bank of India"]),
        ("Standard Chartered Bank settles case with SEBI", ["Standard Chartered Bank India"]),
        ("Standard Chartered Bank cuts jobs in Kenya", []),
        ("HSBC sees Nifty higher by June", []),
        ("RBI fines HSBC", ["HSBC India"]),
        (
            "Mufin Green Finance and Arcil gain",
            ["Mufin Green Finance", "Asset Reconstruction Company (India)"],
        ),
        (
            "RBI imposes penalty on The Sarus Nagari Sahakari Bank Ltd., Pune",
            ["Sarus Nagari Sahakari Bank"],
        ),
        (
            "RBI Cancels Licence Of Drongo Urban Co-Operative Bank",
            ["Drongo Urban Co-Operative Bank"],
        ),
        ("Curbs on Pune-based Ibis Peoples Co-op Bank", ["Ibis Peoples Co-op Bank"]),
        ("RBI fines Zorvan Credits Private Limited", ["Zorvan Credits"]),
        ("Zorvan Asset Reconstruction buys loans", ["Zorvan Asset Reconstruction"]),
        ("PNB aids Punjab Gramin Bank", ["Punjab National Bank", "Punjab Gramin Bank"]),
        (
            "Sarus Urban Co-op Bank fined; Sarus Cooperative Bank appeals",
            ["Sarus Urban Co-op Bank"],
        ),
        ("Avocet Finance profit rises", ["Avocet Finance"]),
        ("Kestrel Bank raises Rs 90 crore", ["Kestrel Bank"]),
        ("RBI fines a Co-operative Bank; Union Finance Minister responds", []),
        ("Affordable housing finance grows, says World Bank on India", []),
        ("Kenya's Zorvan Co-operative Bank lifts profit", []),
    ],
)
def test_banks_are_the_lenders_named_by_their_current_names(companies, title, banks):
    assert companies.find([Item(title)])[0].banks == banks


def test_a_lender_deep_in_a_body_is_found_but_not_one_in_a_url(companies):
    item = Item("Rain", body="More rain. " * 2_000 + "Yes Bank shut.", url="https://x.org/sbi/1")
    assert companies.find([item])[0].banks == ["Yes Bank"]


def test_every_listed_name_and_alias_finds_its_own_lender(companies):
    for row in read_lenders(PACKAGED):
        for phrase in row.phrases:
            (names,) = companies.find([Item(f"{phrase.text}: loans in Mumbai")])
            assert names.banks == [row.name] * row.is_lender, phrase


def test_a_company_has_its_words_its_place_and_its_codes(companies):
    (names,) = companies.find([Item("Café owners sue hdfc  bank’s chief", "PNB and HDFC Bank")])
    assert names.companies == [
        Company("HDFC Bank", "hdfc  bank", True, "HDFCBANK", "INE040A01034"),
        Company("Punjab National Bank", "PNB", False, "PNB", "INE160A01022"),
    ]


def test_an_operators_lender_is_named_and_makes_another_model(tmp_path):
    (path := tmp_path / "ours.csv").write_text(
        "Name,Aliases\nZorblax Ventures,Zorblax|ZBX\nNew Yes,Yes Bank"
    )
    story = Item("Zorblax Q2 net profit rises 12%")
    found = Companies(path).find([story, Item("Yes Bank"), Item("ZBX Securities")])
    assert [each.banks for each in found] == [["Zorblax Ventures"], ["New Yes"], []]
    plain, extended = Model.load(fast=True), Model.load(lenders=path, fast=True)
    copy = Model(extended.files())
    labels = [each.classify([story])[0].label for each in (plain, extended, copy)]
    assert labels == ["Non-Banking", "Banking", "Banking"]
    assert plain.name != copy.name and plain.manifest.sha256 != copy.manifest.sha256
    assert copy.with_lenders(path) is copy


def test_a_bad_row_of_lenders_is_named(tmp_path):
    (tmp_path / "ours.csv").write_text("name,kind\nZorblax,bank\nQuux,bnak")
    with pytest.raises(DataError, match="row 3: the kind 'bnak'"):
        Model.load(lenders=tmp_path / "ours.csv")


def test_a_name_is_given_with_plain_spaces(tmp_path):
    (path := tmp_path / "lenders.csv").write_text("name\nKestrel\u00a0 Finance\n", encoding="utf-8")
    assert read_lenders(path)[0].name == "Kestrel Finance"


def test_in_a_story_of_the_global_class_a_namesake_needs_india_named(companies):
    titles = [
        "BOI lends N5bn to small firms",
        "Zorvan Microfinance lends Rs 5 crore",
        "SBI lists a coin",
    ]
    items = [Item(title) for title in (*titles, "BOI lends in India", "Yes Bank lends N5bn")]
    assert all(each.banks for each in companies.find(items, ["Banking"] * 5))
    named = [bool(each.banks) for each in companies.find(items, ["Global"] * 5)]
    assert named == [False, False, False, True, True]
    assert not companies.find([Item("MUFG Bank sees the RBI selling dollars")], ["Global"])[0].banks
