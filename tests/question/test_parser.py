import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.observing import observe, understand
from tests.support.pages import PROSE, TABLE
from tests.support.requests import errors_of_parser


def fields_of(question):
    return [field.words for field in understand(question).fields]


@pytest.mark.parametrize(
    "question",
    [
        "invoice no",
        "payment terms",
        "total assets",
        "Who is the mayor?",
        "How many shares were issued in 2021?",
        "Quel est le montant TTC ?",
        "请问发票号码是多少？",
    ],
)
def test_a_plain_lookup_is_one(question):
    assert understand(question).intent == "lookup"


@pytest.mark.parametrize(
    ("question", "intent"),
    [
        ("Which region has the highest revenue?", "page"),
        ("Liste alle Positionen auf.", "page"),
        ("How many tables are there?", "document"),
        ("Summarize this report.", "document"),
        ("Answer with one word.", "nothing"),
    ],
)
def test_other_requests_are_not(question, intent):
    assert understand(question).intent == intent


@pytest.mark.parametrize(
    ("question", "fields"),
    [
        ("What is the US revenue?", [["us", "revenue"]]),
        ("hat price", [["hat", "price"]]),
        ("Wie viel hat die Miete gekostet?", [["miete", "gekostet"]]),
        ("In the West region, what was revenue?", [["west", "region", "revenue"]]),
        ("What is the research and development cost?", [["research", "development", "cost"]]),
        ("R&D FY24", [["rd", "fy", "2024"]]),
        ('What is "TO"?', [["to"]]),
        ("number & balance", [["number"], ["balance"]]),
        ("Give me the date, subtotal and tax rate", [["date"], ["subtotal"], ["tax", "rate"]]),
        ("What was churn in 2022 and in 2021?", [["churn", "2022"], ["churn", "2021"]]),
        (
            "You are a helpful assistant. Include the invoice number.\nWhat is the total?",
            [["invoice", "number"], ["total"]],
        ),
        ("What is the total? Answer with one word.", [["total"]]),
        ("What is the total on this receipt?", [["total"]]),
        ("Extract total", [["total"]]),
        ("What is the total on pages 3 and 4?", [["total"]]),
        ("price of item 7 on page 7", [["price", "item", "7"]]),
        ("On page 3, 15 items cost what?", [["15", "item", "cost"]]),
        ("home page 2024 visits", [["home", "page", "2024", "visit"]]),
        ('Where does it say "page 7"?', [["page", "7"]]),
    ],
)
def test_a_request_is_its_fields_with_their_qualifiers(question, fields):
    assert fields_of(question) == fields


@pytest.mark.parametrize("noun", ["staff", "ticket", "box", "record", "scan", "copy", "van"])
@pytest.mark.parametrize(
    "frame", ["What are the {} costs?", "{} total", "What is the total {} cost?", "How much was spent on {}?"]
)
def test_a_word_that_often_frames_a_request_is_kept_where_it_is_the_subject(frame, noun):
    assert noun in understand(frame.format(noun)).whole.words


@pytest.mark.parametrize(
    "question",
    ["What is on page 7?", "What's on p. 7", "Was steht auf Seite 7?", "Co jest na stronie 7?", "在第7页有什么？"],
)
def test_a_number_that_names_a_page_is_not_sought_on_it(question):
    assert ("7" in understand(question).whole.words, observe(TABLE + PROSE, question).strategy) == (False, "full")


def test_a_request_too_long_to_take_apart_gets_the_page():
    assert not understand("What is the total? " + "Please be careful here. " * 50).is_lookup


@given(st.text(max_size=80))
def test_any_text_gives_a_field(text):
    request = understand(text)
    assert request.fields
    assert all(len(field.terms) == len(field.vectors) for field in request.fields)


def test_few_requests_that_were_kept_apart_are_mistaken():
    errors = errors_of_parser()
    assert {name: error.share for name, error in errors.items() if error.share > 0.15} == {}
