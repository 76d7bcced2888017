"""Each way in which a focused view could mislead, under default options."""

import pytest

from tests.support.observing import document_of, look, observe, texts
from tests.support.pages import PROSE, TABLE, box_of, holds, measured
from tests.support.reports import BALANCE_SHEET, INVOICE, STOCK_PAGES, TWO_LEVELS, filler, grid


def shown(lines, question, **options):
    found = observe(lines, question, **options)
    assert found.strategy == "focus", (found.reason, observe(lines, question, gate=False).confidence)
    return set(texts(found))


def test_a_cell_comes_with_its_row_every_header_above_it_and_the_caption():
    found = shown(TWO_LEVELS, "What were the costs in the East region in 2024?")
    assert {"Table 4. Results by region", "2024", "2025", "Costs", "East", "5,330", "4,160", "5,910", "4,470"} <= found
    assert "Islands" not in found


def test_a_row_comes_with_its_section_its_unit_and_its_own_footnote():
    inventories, wages = (shown(BALANCE_SHEET, f"What were {row} in 2026?") for row in ("inventories", "accrued wages"))
    note = "(1) Stated at the lower of cost and market value."
    assert {"2,730", "Current assets:", "(In millions)", note} <= inventories
    assert {"410", "Current liabilities:", "(In millions)"} <= wages
    assert note not in wages


def test_a_field_comes_with_its_footnote():
    assert {"71.10", "** Charged at the rate of the country of delivery."} <= shown(INVOICE, "What is the VAT?")


def test_a_footnote_is_shown_though_ocr_has_lost_one_of_its_stars():
    misread = [(text.replace("** Charged", "* Charged"), *place) for text, *place in INVOICE]
    assert "* Charged at the rate of the country of delivery." in shown(misread, "What is the VAT?")


def test_a_phone_number_comes_with_the_address_that_it_ends():
    lines = [
        "Shipping Address",
        "Ada Byron",
        "12 Mill Road",
        "Flat 4",
        "Westside",
        "Dayton, OH 45402",
        "Phone: 8756390642",
    ]
    address = [(text, 100, 200 + 38 * row) for row, text in enumerate(lines)]
    assert set(lines) <= shown(address + filler(700, 24), "What is the phone number?", gate=False)


def test_an_empty_cell_is_shown_as_the_page_has_it():
    found = observe(BALANCE_SHEET, "What were income taxes in 2025?", gate=False)
    assert holds(found.regions, box_of("0,000", 1000, 230 + 9 * 56))


def test_an_unticked_option_never_stands_alone():
    options = grid([("Delivery:", "☐ Post", "☒ Courier", "☐ Collection")], (100, 400, 700, 1000), 300)
    assert {"☐ Post", "☒ Courier", "☐ Collection"} <= shown(
        options + filler(700, 24), "Is delivery by post?", gate=False
    )


@pytest.mark.parametrize(
    ("question", "address"),
    [
        ("What is the vendor address?", {"Harbour Supply Company", "14 Quayside Road", "Eastport, ME 04631"}),
        ("What is the customer's address?", {"Bill to:", "Birch & Elm Ltd", "902 Orchard Avenue", "Lowtown, VT 05001"}),
    ],
)
def test_an_address_is_that_of_the_party_asked_for_and_says_whose_it_is(question, address):
    assert address <= shown(INVOICE, question, gate=False)


@pytest.mark.parametrize(
    ("lines", "question"),
    [
        (INVOICE, "What is the due date?"),
        (INVOICE, "PO number"),
        (INVOICE, "invoice number and due date"),
        (INVOICE, "What is the price of the anchor?"),
        (TWO_LEVELS, "What were the costs in the East region in 2021?"),
        (TWO_LEVELS, "What was the revenue of the Highlands region in 2024?"),
        (BALANCE_SHEET, "What was goodwill in 2026?"),
    ],
)
def test_what_the_page_does_not_say_gets_the_whole_page(lines, question):
    assert observe(lines, question).strategy == "full"


@pytest.mark.parametrize(
    ("lines", "question", "needed"),
    [
        (INVOICE, "What is the price of the hat?", {"Straw hat", "12.50", "Price"}),
        (INVOICE, "invoice no", {"HS-48213"}),
        (INVOICE, "invoice number & balance due", {"HS-48213", "426.60"}),
        (INVOICE, "invoice date, subtotal, balance due", {"14 March 2026", "355.50", "426.60"}),
        (INVOICE, "Include the invoice number.\nWhat is the balance due?", {"HS-48213", "426.60"}),
        (INVOICE, "Wie lautet die Rechnungsnummer?", {"HS-48213"}),
        (TWO_LEVELS, "In the West region, what was the revenue in 2025?", {"West", "6,380", "2025"}),
    ],
)
def test_no_part_of_a_question_is_lost(lines, question, needed):
    assert needed <= shown(lines, question)


def test_a_row_of_a_table_that_runs_on_comes_with_the_headers_from_the_page_before():
    found = look(document_of(*STOCK_PAGES), "What is the reserved quantity for the zinc bracket?", page=2, gate=False)
    head = found.selection.evidence.carried_head
    carried = {head.page.texts[piece] for cutting in head.cuttings for piece in cutting.pieces}
    assert (found.selection.strategy, head.page_number, carried) == ("focus", 1, {"Part", "On hand", "Reserved"})
    assert {"Zinc bracket", "207"} <= set(texts(found.as_model()))


def test_that_page_alone_is_not_called_complete():
    selection = look(document_of(*STOCK_PAGES), "Which zinc part has the most reserved?", page=2).selection
    assert (selection.strategy, selection.confidence, selection.page_with_headers) == ("full", 0, 1)


def test_a_view_that_would_not_halve_the_compact_page_gives_way_to_it():
    question = "What were the costs in the East region in 2024?"
    small = look(document_of(measured(TWO_LEVELS[:33])), question)
    assert (small.selection.reason, small.plan.kind) == ("no_saving", "compact")
    assert texts(small.as_model())[0] == "4,160"
    full = [look(document_of(measured(TWO_LEVELS)), question, view=view).plan for view in ("auto", "compact")]
    assert (full[0].kind, 2 * full[0].tokens <= full[1].tokens) == ("packed", True)


def test_doubt_about_the_page_is_in_the_confidence_and_shows_the_whole_page():
    document, question = document_of(INVOICE, INVOICE), "What is the balance due?"
    chosen, unsure = observe(document, question, page=2), observe(document, question)
    assert (chosen.strategy, unsure.strategy, unsure.reason) == ("focus", "full", "low_confidence")
    assert unsure.confidence == unsure.pages[0].score < 0.7


def test_a_request_for_a_position_is_not_taken_for_a_lookup():
    found = observe(INVOICE, "What is the bounding box of the balance due?")
    assert (found.strategy, found.view.kind) == ("full", "full")


def test_a_key_whose_value_is_blank_or_blacked_out_does_not_get_another_partys_name():
    head = [("Larkfield Joinery Ltd", 160, 110, 52), ("14 Mill Lane, Otterby", 160, 180), ("Invoice number:", 160, 280)]
    fields = [("LJ-20817", 470, 280), ("Customer:", 160, 410), ("Due date:", 160, 480), ("2 April 2026", 470, 480)]
    found = observe([*head, *fields, *PROSE], "Who is the customer?", gate=False)
    assert "Customer:" in texts(found) or found.confidence <= 0.5


def test_a_dash_comes_with_the_note_that_says_what_it_means():
    lines = [("—" if text == "870" else text, x, y) for text, x, y in TABLE]
    legend = "Estimated. NA Not available. — Zero."
    east, north = (
        texts(observe([*lines, (legend, 100, 900), *PROSE], f"What is the revenue of {row}?", gate=False))
        for row in ("East", "North")
    )
    assert (legend in east, legend in north) == (True, False)
