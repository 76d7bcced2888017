"""The `auto` policy's evidence: the likeliest whole things for each field, and labels that the question names."""

import math
from contextlib import suppress

from qcuegraph.graph import boxes
from qcuegraph.graph.continuation import TableStart
from qcuegraph.ranking.match_features import said_and_meant
from qcuegraph.ranking.ranker import LineRanking
from qcuegraph.ranking.request_ranking import RequestRanking
from qcuegraph.selection.cuttings import TooMuchToCut, cut_out, joined, require_few
from qcuegraph.selection.evidence import CarriedHead, Group, Role, TextEvidence, window_around
from qcuegraph.selection.whole_things import WholeThing, WholeThings

# After a field's best line, another brings its whole thing if it has this share of the field's probability,
MIN_LINE_SHARE = 0.03
# and this many times the share of the page's lines that it would add. Lower shows more, and costs more.
PRICE_OF_LINES = 1.0
UNGATED_PRICE_OF_LINES = 0.3  # with the gate off, there is no whole page to fall back on
MAX_SHARE_OF_LINES = 0.4  # past which only a line that is likely adds to a view
LIKELY = 0.2

MAX_LABELS = 2  # that are added for one field
MIN_LABEL_SURPRISE = 0.7  # of a term, for a line that says it to be worth adding
OFFSET_BELOW = 4  # a label under the evidence counts as this many times further than one above it
_TINY = 1e-6


def choose_whole_things(ranking: RequestRanking, price: float = PRICE_OF_LINES) -> TextEvidence:
    """Evidence without a probability, which `confidence` gives it.

    On a page without lines it is the page, and so it is where the whole things are too large to cut out.
    """
    if len(ranking.page):
        with suppress(TooMuchToCut):
            return _likeliest_whole_things(ranking, price)
    return TextEvidence.of_whole_page(ranking.page, ranking.probabilities)


def _likeliest_whole_things(ranking: RequestRanking, price: float) -> TextEvidence:
    page = ranking.page
    things = WholeThings.on(page)
    best_nodes: dict[WholeThing, int] = {}
    roles: dict[int, Role] = {}
    shown: set[int] = set()
    for share, node in _candidates(ranking):
        thing = things.of(node)
        added = len(set(thing.shown_nodes) - shown) / len(page)
        has_room = len(shown) / len(page) + added <= MAX_SHARE_OF_LINES or share >= LIKELY or not added
        if has_room and share >= price * added:
            best_nodes.setdefault(thing, node)
            roles[node] = "evidence"
            shown.update(thing.shown_nodes)
            require_few(shown)

    cuttings = dict.fromkeys(cutting for thing in best_nodes for cutting in thing.cuttings)
    groups = [Group(node, thing.shown_nodes) for thing, node in best_nodes.items()]
    for field in ranking.by_field:
        for label in _labels_to_add(field, shown):
            cutting = things.as_label(label)
            cuttings[cutting] = None
            groups.append(Group(field.best_line, [piece for piece in cutting.pieces if piece < len(page)]))
            shown.update(groups[-1].context)

    relevance = ranking.relevance
    for group in groups:
        for node in group.context:
            if node not in roles:
                roles[node] = "anchor" if relevance[node] else "context"
    window = window_around(page, boxes.union(page.frame.box_on_page(cutting.box) for cutting in cuttings))
    start = ranking.table_start
    is_continued = start is not None and any(thing.table is page.structure.tables[0] for thing in best_nodes)
    carried = _carried_head(start) if start and is_continued else None
    return TextEvidence(window, ranking.probabilities, None, groups, roles, list(cuttings), carried, is_whole=True)


def _candidates(ranking: RequestRanking) -> list[tuple[float, int]]:
    """Each field's best line, then the other likely lines, each after its share of its field's probability."""
    found = [(math.inf, field.best_line) for field in ranking.by_field]
    others = []
    for field in ranking.by_field:
        on_page = max(1 - field.none_probability, _TINY)
        shares = (field.probabilities.take(field.best_lines[1:]) / on_page).tolist()
        others += [pair for pair in zip(shares, field.best_lines[1:], strict=True) if pair[0] >= MIN_LINE_SHARE]
    return found + sorted(others, reverse=True)


def _labels_to_add(field: LineRanking, shown: set[int]) -> list[int]:
    """For each telling term that the page says and the view does not, the line that says it nearest the evidence."""
    page, matches = field.page, field.matches
    said_in_view, _ = said_and_meant(matches.mask_of(shown))

    def distance(node: int) -> int:
        rise = page.top_of(field.best_line) - page.top_of(node)
        return max(rise, -OFFSET_BELOW * rise)

    labels: list[int] = []
    for bit, surprise in enumerate(matches.surprises):
        is_wanted = surprise > MIN_LABEL_SURPRISE and (matches.said_on_page & ~said_in_view) >> bit & 1
        if is_wanted and len(labels) < MAX_LABELS:
            labels.append(min(matches.lines_saying(bit), key=distance))
            said_in_view |= said_and_meant(matches.mask_of(labels))[0]
    return labels


def _carried_head(start: TableStart) -> CarriedHead:
    table = start.table
    cuttings = [cut_out(start.page, part, table.columns) for part in (table.caption, table.unit, table.head) if part]
    return CarriedHead(start.page_number, start.page, joined(start.page, cuttings))
