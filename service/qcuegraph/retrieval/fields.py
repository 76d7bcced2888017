"""The pages of a schema's fields."""

from collections.abc import Sequence

from qcuegraph.graph.document import Graph
from qcuegraph.question.request import Request
from qcuegraph.retrieval.pages import MAX_RANKED_PAGES, PageProbability, RetrievedPages, rank_pages


def retrieve_for_fields(graph: Graph, requests: Sequence[Request]) -> tuple[list[PageProbability], RetrievedPages]:
    """Each field's best page, and the pages in order of how many fields they are likely to hold."""
    best_pages, chances = [], dict[int, float]()
    for request in requests:
        ranked = rank_pages(graph, request, MAX_RANKED_PAGES)
        best_pages.append(ranked[0])
        for number, probability in ranked:
            chances[number] = chances.get(number, 0) + probability / len(requests)
    pages = [PageProbability(number, chance) for number, chance in chances.items()]
    together = sorted(pages, key=lambda page: -page.probability)[:MAX_RANKED_PAGES]
    return best_pages, RetrievedPages(graph.page(together[0].number), together, len(graph))
