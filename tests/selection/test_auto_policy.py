import pytest
from hypothesis import given
from hypothesis import strategies as st

from qcuegraph.graph import boxes
from qcuegraph.selection.cuttings import pieces_of
from tests.support.observing import look, observe
from tests.support.pages import NOTE, PROSE, TABLE, graph_of

LETTER = [
    ("Northgate Paper Mills Inc.", 600, 100),
    ("June 9, 1987", 1200, 300),
    ("Supplier:", 100, 600),
    ("Birch & Elm", 500, 600),
    ("K. Sample", 100, 1800),
    ("Treasurer", 100, 1842),
    *PROSE,
    ("- 4 -", 820, 2100),
]


def shown(lines, question, **options):
    observation = observe(lines, question, **options)
    return [node.text for node in observation.nodes], observation


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the date?", "June 9, 1987"),
        ("Which company is this from?", "Northgate Paper Mills Inc."),
        ("What is the page number?", "- 4 -"),
        ("Who is the treasurer?", "K. Sample"),
        ("Who is the vendor?", "Birch & Elm"),
    ],
)
def test_finds_what_word_matching_cannot(question, answer):
    texts, _ = shown(LETTER, question, gate=False)
    assert answer in texts
    assert len(texts) < len(LETTER) * 0.7


@pytest.mark.parametrize("question", ["What is the revenue of the West region?", "How many stores does West have?"])
def test_a_cell_comes_with_its_row_label_and_header(question):
    texts, _ = shown(TABLE + PROSE, question)
    assert {"West", *(("2,980", "Revenue") if "revenue" in question else ("9", "Stores"))} <= set(texts)


@pytest.mark.parametrize(
    "question",
    [
        "How many regions are there?",
        "How many stores are listed?",
        "List the regions.",
        "What are the regions?",
        "Which region has the highest revenue?",
        "Which regions have more than 40 employees?",
        "Summarise this page.",
        "What is this document about?",
        "Is there a signature?",
        "Which region is not listed?",
        "Welche Region hat den höchsten Revenue?",
        "Combien de régions y a-t-il ?",
        "¿Cuántas regiones hay?",
        "哪个地区收入最高？",
        "Elenca ogni Region nella tabella",
    ],
)
def test_a_question_about_the_whole_page_gets_it(question):
    _, found = shown(TABLE + PROSE, question)
    assert found.strategy == "full"
    assert found.reason in ("global_question", "unrecognised_question")


@pytest.mark.parametrize(
    ("question", "needed"),
    [
        ("What is the revenue and headcount of North?", {"1,200", "48"}),
        ("Is the revenue of North greater than that of East?", {"1,200", "870"}),
        ("What is the difference between North and South revenue?", {"1,200", "3,450"}),
    ],
)
def test_a_question_about_several_values_is_shown_all_of_them(question, needed):
    texts, found = shown(TABLE + PROSE, question)
    assert found.strategy == "full" or needed <= set(texts)


def test_one_value_that_the_page_lacks_among_several_gets_the_page():
    assert shown(TABLE + PROSE, "What is the revenue of North? And who manages it?")[1].strategy == "full"


@pytest.mark.parametrize("question", ["What is the research and development cost?", "Was ist die Research cost?"])
def test_a_lookup_is_not_mistaken_for_more(question):
    lines = [("Research and development cost", 100, 300), ("310", 900, 300), *PROSE]
    assert shown(lines, question)[1].reason != "global_question"
    assert shown(lines, question, gate=False)[0][0] == "310"


@pytest.mark.parametrize(
    ("question", "keys"),
    [
        ("Wie lautet die Rechnungsnummer?", ["Lieferdatum", "Rechnungsnummer", "Gesamtbetrag"]),
        ("Quel est le numéro de facture ?", ["Date de livraison", "Numéro de facture", "Montant total"]),
        ("¿Cuál es el número de factura?", ["Fecha de entrega", "Número de factura", "Importe total"]),
        ("发票号码是多少？", ["交货日期", "发票号码", "合计金额"]),
        ("請求書番号は何ですか？", ["納品日", "請求書番号", "合計金額"]),
    ],
)
def test_a_page_is_asked_in_its_own_language(question, keys):
    rows = enumerate(zip(keys, ["14.03.2026", "48213", "742,10"], strict=True))
    lines = [(text, 100 + 600 * column, 300 + 120 * row) for row, pair in rows for column, text in enumerate(pair)]
    texts, _ = shown(lines + PROSE, question)
    assert texts[0] == "48213"
    assert keys[1] in texts


def test_a_question_about_something_else_gets_the_full_page():
    assert shown(NOTE, "What breed is the spaniel?")[1].reason == "no_anchor"


@pytest.mark.parametrize(("content", "reason"), [("chart", "chart"), ("unreadable", "unreadable_text")])
def test_charts_and_unread_scripts_are_never_cropped(content, reason):
    found = observe(graph_of(NOTE, content=content), "What is the balance due?")
    assert (found.strategy, found.reason) == ("full", reason)


def test_unread_ink_beside_a_key_stays_in():
    page = graph_of([("Approved by:", 100, 500), *PROSE], marks=[(360, 490, 700, 550), (1400, 100, 1500, 200)])
    evidence = look(page, "Who is it approved by?", gate=False).selection.evidence
    assert [page.box_of[piece] for piece in pieces_of(evidence.cuttings) if piece >= len(page)] == [
        (360, 490, 700, 550)
    ]


def test_a_value_that_runs_over_lines_is_shown_whole():
    value = ["Unit 4", "Quayside Park", "Eastport Road", "Lowtown", "Upper Province"]
    lines = [("Ship to:", 100, 300), *((text, 400, 300 + 60 * at) for at, text in enumerate(value))]
    texts, _ = shown(
        [*lines, ("Carrier:", 100, 600), ("Pelican", 400, 600), *PROSE], "Where does it ship to?", gate=False
    )
    assert set(value) <= set(texts)


def test_a_key_may_be_a_word_that_mostly_frames_a_question():
    texts, _ = shown([("FROM: K. SAMPLE", 100, 100), *NOTE[1:]], 'What is the value for "FROM"?', gate=False)
    assert texts[0] == "FROM: K. SAMPLE"


def test_every_option_of_a_row_of_tick_boxes_is_shown():
    options = ["Cheque", "Card", "Transfer", "Voucher"]
    lines = [("Payment method:", 60, 500), *((text, 450 + 300 * at, 500) for at, text in enumerate(options)), *PROSE]
    page = graph_of(lines, marks=[(405 + 300 * at, 503, 437 + 300 * at, 535) for at in range(4)])
    evidence = look(page, "What is the payment method?", gate=False).selection.evidence
    assert set(options) <= {page.texts[node] for node in evidence.roles}
    assert sum(piece >= len(page) for piece in pieces_of(evidence.cuttings)) == 4


@given(st.floats(0.02, 0.6), st.sampled_from(["What is the date?", "Who is the treasurer?", "What did they note?"]))
def test_max_area_caps_the_window(max_area, question):
    _, found = shown(LETTER, question, gate=False, max_area=max_area)
    assert 0 < boxes.area(found.box) <= max_area * 1700 * 2200


@given(
    st.text(min_size=1, max_size=60),
    st.lists(st.tuples(st.text(max_size=12), st.integers(0, 1500), st.integers(0, 2000)), max_size=8),
)
def test_any_question_on_any_page_gives_a_box_on_the_page(question, lines):
    _, found = shown(lines, question, gate=False)
    x0, y0, x1, y1 = found.box
    assert 0 <= x0 < x1 <= 1700
    assert 0 <= y0 < y1 <= 2200
    assert len(found.scores) == len(lines)
    assert 0 <= found.confidence <= 1
