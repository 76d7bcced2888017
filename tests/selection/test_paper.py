import pytest

from qcuegraph.selection import paper
from qcuegraph.selection.question import parse
from tests.support.pages import NOTE, graph_of


def chosen(lines, question, **options):
    page = graph_of(lines)
    evidence = paper.select(page, parse(question), **options)
    return [page.texts[node] for node in evidence.roles], evidence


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
    assert (gated.is_full, gated.reason, gated.box) == (True, "no_anchor", (0, 0, 1700, 2200))
    assert not chosen(NOTE, "Who painted the ceiling?", gated=False)[1].is_full


def test_near_duplicate_regions_are_dropped():
    regions = [paper.Region((at,), box) for at, box in enumerate([(0, 0, 100, 50), (2, 0, 100, 50), (0, 90, 9, 99)])]
    assert [region.nodes for region in paper.suppress(regions)] == [(0,), (2,)]
