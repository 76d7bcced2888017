import pytest

from qcuegraph.selection import paper
from qcuegraph.selection.evidence import Group
from tests.support.observing import observe
from tests.support.pages import NOTE, graph_of


def chosen(lines, question, **options):
    found = observe(lines, question, policy="paper", **options)
    return [node.text for node in found.nodes], found


@pytest.mark.parametrize(
    ("printed", "question"),
    [
        ("TOTAL REVENUE", "What is the total revenue?"),
        ("Totalrevenue", "What is the revenue?"),
        ("T O T A L", "What is the total?"),
        ("T0tal", "What is the total?"),
        ("Revenne", "What is the revenue?"),
        ("Échéance", "Quelle est l'echeance ?"),
        ("Sub total", "What is the subtotal?"),
        ("发票总金额", "总金额是多少？"),
        ("お支払い合計金額", "合計金額はいくらですか"),
    ],
)
def test_matching_survives_how_a_key_is_printed(printed, question):
    texts, _ = chosen([("Other matters", 100, 100), (printed, 100, 900), ("512", 700, 900)], question, k=1)
    assert texts == [printed, "512"]


def test_an_anchor_takes_its_right_and_below_neighbours():
    assert chosen(NOTE, "What is the invoice number?", k=1)[0] == ["Invoice number", "HS-48213", "Delivery date"]


def test_a_rare_word_outweighs_a_common_one():
    lines = [*((f"Cost item {at}", 100, 100 * at) for at in range(1, 8)), ("Freight", 900, 1500)]
    assert chosen(lines, "What is the freight cost?", k=1)[0][0] == "Freight"


def test_the_window_is_the_padded_union():
    _, bare = chosen(NOTE, "What is the balance due?", padding=0)
    _, padded = chosen(NOTE, "What is the balance due?", padding=0.02)
    assert [wide - tight for wide, tight in zip(padded.box, bare.box, strict=True)] == [-34, -44, 34, 44]


def test_with_no_anchor_the_gate_gives_the_full_page_unless_it_is_off():
    _, gated = chosen(NOTE, "Who painted the ceiling?")
    assert (gated.strategy, gated.reason, gated.box) == ("full", "no_anchor", (0, 0, 1700, 2200))
    assert chosen(NOTE, "Who painted the ceiling?", gate=False)[1].strategy == "focus"


def test_near_duplicate_regions_are_dropped():
    page = graph_of([("Freight", 100, 100), ("Freight", 102, 100), ("Freight", 100, 900)])
    assert [region.node for region in paper.suppress(page, [Group(node, []) for node in range(3)])] == [0, 2]


def test_a_page_that_could_not_be_read_is_not_cropped():
    assert chosen(graph_of(NOTE, content="unreadable"), "What is the balance due?")[1].reason == "unreadable_text"


def test_utility_prefers_the_region_that_holds_a_value():
    lines = [("Freight terms and freight cost notes", 100, 100), ("Freight", 900, 1200), ("$512.00", 1300, 1200)]
    assert "$512.00" not in chosen(lines, "How much is the freight cost?", k=1)[0]
    assert "$512.00" in chosen(lines, "How much is the freight cost?", k=1, utility=True)[0]
