from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qcuegraph.values.amounts import amounts_in
from qcuegraph.values.dates import Day, dates_in
from qcuegraph.values.printed import PrintedValues
from tests.support.pages import graph_of


def page_of(*texts):
    return PrintedValues(1, graph_of([(text, 100, 100 + 44 * row) for row, text in enumerate(texts)]))


def stands(value, *texts):
    return bool(page_of(*texts).find(value))


@pytest.mark.parametrize(
    ("printed", "right", "wrong"),
    [
        ("$1,284.50", 1284.5, 284.5),
        ("1.284,50 €", 1284.5, 1.2845),
        ("1 284,50", 1284.5, 284.5),
        ("CHF 1'284.50", 1284.5, 1),
        ("₹12,84,500", 1284500, 128450),
        ("RM12. 50", 12.5, 1250),
        ("120,-", 120, -120),
        ("1,284", 1284, 1.284),
        (".75", 0.75, 75),
        ("-$12.50", -12.5, 12.5),
        ("$-12.50", -12.5, 12.5),
        ("12.50-", -12.5, 12.5),
        ("− 12,50 €", -12.5, 12.5),
        ("$(1,284)", -1284, 1284),
        ("VAT (20%)", 20, 2),
        ("VAT 19 %", 0.19, 1.9),
        ("Postage - 4.50", 4.5, 45),
        ("$1.2 million", 1200000, 120000),
        ("1 250 000 €", 1250000, 250),
        ("12 345 €", 12345, 345),
        ("1.234,50- EUR", -1234.5, 1234.5),
        ("Rs 2.5 lakh", 250000, 2500000),
        ("$2.5MM", 2500000, 2500),
        ("$1,234.50", "USD 1,234.50", "EUR 1,234.50"),
        ("Rs. 500.00", "INR 500.00", "USD 500.00"),
        ("2 100.00 EUR", 100, 10),
        ("12.50 - USD", 12.5, -12.5),
        ("Change -745", "-745", "745"),
        ("$55/0%", 55, 550),
        ("03/14/2026", 2026, 14),
        ("$742.10", "742.1", "-742.10"),
        ("$742.10", "$742.10", "€742.10"),
        ("1.284,50 EUR", "€1,284.50", "1,284.05"),
        ("No. 00123", "00123", "0123"),
        ("Total 12,00 €", "EUR", "GBP"),
        ("Total $12.00", "$", "USD"),
    ],
)
def test_an_amount_stands_in_any_usual_notation_with_its_sign(printed, right, wrong):
    assert (stands(right, printed), stands(wrong, printed)) == (True, False)


def test_a_pages_other_numbers_settle_its_decimal_mark():
    assert [stands(value, "1.250", "4,50", "19,99") for value in (1250, 1.25)] == [True, False]
    assert [stands(value, "1.250", "4.50", "19.99") for value in (1250, 1.25)] == [False, True]


@pytest.mark.parametrize(
    "printed",
    [
        "2026-03-14", "2026/3/14", "14.03.2026", "14.3.26", "03/14/2026", "14/03/26", "14-Mar-26", "14MAR2026",
        "Date:14/03/202610:32", "Saturday, March 14th, 2026", "Mar. 14, 2026", "14. März 2026", "14 mars 2026",
        "14 de marzo de 2026", "14 maart 2026", "the 14th day of March, 2026", "2026年3月14日", "20260314", "03 14 26",
    ],
)  # fmt: skip
def test_a_date_stands_in_any_usual_notation(printed):
    assert all(stands(right, printed) for right in ("2026-03-14", "March 14, 2026", "2026-03-14T00:00:00Z"))
    assert not any(stands(wrong, printed) for wrong in ("2026-03-04", "2026-08-14", "2028-03-14", "2126-03-14"))


def test_a_pages_other_dates_settle_whether_the_day_comes_first():
    assert [stands(day, "03/04/2026", "25/04/2026") for day in ("2026-04-03", "2026-03-04")] == [True, False]
    assert [stands(day, "03/04/2026", "04/25/2026") for day in ("2026-04-03", "2026-03-04")] == [False, True]
    assert [stands(day, "03.04.2026") for day in ("2026-04-03", "2026-03-04")] == [True, False]


def test_so_do_those_of_the_documents_other_pages():
    pages = {number: graph_of([(text, 100, 100)]) for number, text in enumerate(["04/18/2026", "03/05/2026"], 1)}
    second = PrintedValues.of_pages(pages)[2]
    assert [bool(second.find(day)) for day in ("2026-03-05", "2026-05-03")] == [True, False]


def test_a_date_without_its_year_needs_that_year_elsewhere_on_the_page():
    assert [stands(day, "Statement for 2026", "Mar 14") for day in ("2026-03-14", "2025-03-14")] == [True, False]
    assert not stands("2026-03-12", "2026", "Kumar 12")


@pytest.mark.parametrize(
    ("printed", "right", "wrong"),
    [
        (["HARBOUR SUPPLY CO."], "Harbour Supply Co", "Harbor Supply Co"),
        (["Invoice No.HS-48213"], "HS-48213", "HS-4821"),
        (["HS-48213"], "hs 48213", "48213"),
        (["ID: O0417"], "O0417", "00417"),
        (["Müller GmbH"], "Müller", "Muller"),
        (["Tel (555) 123-4567"], "555-123-4567", "555-123-4568"),
        (["+44 20 7946 0958"], "+442079460958", "+442079460959"),
        (["Aspirin 1.5 mg"], "Aspirin 1.5mg", "Aspirin 15 mg"),
        (["Unit 4, Quayside Park", "Eastport Road"], "Quayside Park, Eastport Road", "Quayside Park, Westport Road"),
        (["Street: 4 Quay Lane", "City: Lowtown"], "4 Quay Lane, Lowtown", "4 Quay Lane, Newtown"),
        (["Address:-10 Main St"], "10 Main St", "16 Main St"),
        (["New Delhi -110001"], "New Delhi 110001", "New Delhi 110007"),
        (["Reference INV-", "2024-001"], "INV-2024-001", "INV-2024-007"),
        (["Take .5 mg"], ".5 mg", "5 mg"),
        (["1/2 tablet"], "1/2 tablet", "12 tablet"),
        (["Keep at −18.5 C"], "-18.5 C", "18.5 C"),
        (["Lead < 0.05 mg"], "<0.05 mg", ">0.05 mg"),
        (["Blood group A+"], "A+", "A-"),
        (["Mail: John.Doe@acme.example"], "john.doe@acme.example", "johndoe@acme.example"),
        (["john.doe@acme.example."], "john.doe@acme.example", "doe@acme.example"),
        (["14.03.2026 10:22"], "2026-03-14T10:22:00", "2026-03-14T10:23:00"),
        (["03/14/2026", "3:05:09 PM"], "2026-03-14T15:05:09Z", "2026-03-14T03:05:09Z"),
        (["☐ Male ☑ Female"], "Female", "Male"),
        (["销售方北京海港有限公司"], "北京海港有限公司", "北京海巷有限公司"),
        (["INV 204170"], "INV 204170", "INW 204170"),
    ],
)
def test_a_text_stands_letter_for_letter_or_not_at_all(printed, right, wrong):
    assert (stands(right, *printed), stands(wrong, *printed)) == (True, False)


def test_nothing_is_found_for_a_null_a_truth_value_or_a_blank():
    assert not any(stands(value, "True 1 0 - null") for value in (None, True, False, " ", "-"))


@pytest.mark.parametrize(("misread", "line"), [(1234.5, 1), ("2026-03-19", 2), ("Harbor Suply Company", 0), (55, None)])
def test_a_misread_value_leads_to_the_line_that_is_like_it(misread, line):
    alike = page_of("Harbour Supply Company", "$1,284.50", "14 March 2026").find_alike(misread)
    assert next(iter(alike), None) == line


@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_amount_is_read_back_and_as_nothing_else(number, marks):
    printed = f"{number:,.2f}".translate(str.maketrans(",.", marks))
    assert [amount.readings for amount in amounts_in(printed)] == [{Decimal(number)}]


@given(
    st.dates(date(1950, 1, 1), date(2049, 12, 31)), st.sampled_from(["%d.%m.%Y", "%b %d, %Y", "%d %B %Y", "%Y/%m/%d"])
)
def test_any_date_is_read_back_and_as_nothing_else(day, notation):
    assert [found.readings for found in dates_in(day.strftime(notation))] == [{Day(day.year, day.month, day.day)}]
