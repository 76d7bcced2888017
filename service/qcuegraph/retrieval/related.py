"""The pages that a careful reader would turn to from a given one, whatever the question's words."""

import re

from qcuegraph.graph.continuation import MAX_PAGES_BACK, start_of_first_table
from qcuegraph.graph.document import Graph
from qcuegraph.graph.text import fold

_PAGE_REFERENCE = re.compile(r"\b(?:see|on|at|to) pages? (\d{1,4})\b")
_PART = re.compile(r"\b(schedule|appendix|annex|exhibit|attachment|note|table) (\d{1,3}(?:\.\d+)?|[ivx]+|[a-z])\b")
# Folded. In English, German, French, Spanish, Portuguese, Italian, Dutch, Polish, Russian, Chinese and Japanese.
_CHANGES_OTHERS = re.compile(
    r"\b(?:amend(?:ed|ing|ments?)|addend(?:ums?|a)|errat(?:um|a)|corrigend(?:um|a)|riders?|variations?|supplements?"
    r"|modifications?|corrections?|revised|superseding|codicil|side letter|change (?:orders?|notices?|requests?)"
    r"|(?:supplement(?:al|ary)|modified|updated|changes? to(?: the)?) (?:agreement|contract|terms|conditions)"
    r"|nachtrag\w*|\w*(?:vertrags|auftrags)anderung\w*|(?:anderungs|zusatz|erganzungs)(?:vereinbarung|vertrag|auftrag)"
    r"|anderung(?:en)?|geandert\w*|erganzung(?:en)?|berichtigung|korrektur\w*"
    r"|avenants?|amendements?|rectificati(?:fs?|ves?)|additif|modifiee?s"
    r"|adendas?|adendo|enmiendas?|modificacion(?:es)?|otrosi|rectificativa|fe de erratas|orden de cambio"
    r"|aditivo|aditamento|alterac(?:ao|oes)|retificacao"
    r"|emendament[oi]|modific(?:a|he)|rettifica|variante|atto (?:aggiuntivo|integrativo)"
    r"|\w*wijziging\w*|gewijzigde?|aanvulling|allonge|meerwerk|rectificatie"
    r"|aneks|korekta|korygujaca|sprostowanie|zmiana umowy"
    r"|дополнительное соглашение|дополнени[ея]|изменени[ея]|поправк[аи]|исправлени[ея])\b"
    r"|补充协议|補充協議|变更|變更|修订|修訂|修正|更正|勘误|変更|覚書|訂正|改定|改訂|追補|正誤表"
)


def related_pages(graph: Graph, number: int) -> set[int]:
    """The rest of the page's tables, the pages and parts that it refers to, and any amendment."""
    text = fold(" ".join(graph.page(number).texts))
    pages = _rest_of_tables(graph, number)
    for referred_to in map(int, _PAGE_REFERENCE.findall(text)):
        pages.update(graph.index.pages_printed_as(referred_to) or [referred_to])
    parts = set(_PART.findall(text))
    for other, headings in enumerate(graph.outline().headings, 1):
        for title in (fold(heading.text) for heading in headings):
            if _CHANGES_OTHERS.search(title) or ((part := _PART.match(title)) and part.groups() in parts):
                pages.add(other)
    return {page for page in pages if 1 <= page <= len(graph)}


def _rest_of_tables(graph: Graph, number: int) -> set[int]:
    """From the page with the headers of its first table, to the last page of its last."""
    start = start_of_first_table(graph, number)
    first, last = start.page_number if start else number, number
    while last < min(len(graph), number + MAX_PAGES_BACK) and start_of_first_table(graph, last + 1):
        last += 1
    return set(range(first, last + 1))
