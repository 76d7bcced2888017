import pytest

from qcuegraph.retrieval.related import related_pages
from tests.support.observing import document_of
from tests.support.pages import NOTE

CHANGES = [
    *("Amended Terms", "Change Order No. 2", "Supplement", "Supplemental Agreement", "Revised Prices"),
    *("Nachtrag 1", "Änderungsvereinbarung", "Avenant n° 1", "Adenda", "Termo Aditivo", "Atto aggiuntivo"),
    *("Contractwijziging", "Aneks nr 1", "Дополнительное соглашение", "补充协议", "変更契約書"),
]
OTHERS = ["Supplementary Data", "Climate Change", "Changes in Equity", "Order Form"]


@pytest.mark.parametrize("title", CHANGES + OTHERS)
def test_a_page_whose_heading_says_that_it_changes_others_is_related_to_any(title):
    graph = document_of(NOTE, [(title, 100, 200, 48), ("It comes to 88.15 in all.", 100, 300)]).graph
    assert (2 in related_pages(graph, 1)) == (title in CHANGES)
