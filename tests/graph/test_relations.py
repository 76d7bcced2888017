import pytest

from qcuegraph.graph.relations import TO_ITSELF, Relation, Surroundings, to_every, to_nearest
from tests.support.pages import PROSE, TABLE, graph_of

PAGE = graph_of([("Results", 100, 200), *TABLE, ("Outlook", 100, 900), *PROSE[:3]])


def named(nodes):
    return [PAGE.texts[node] if node < len(PAGE) else None for node in nodes]


@pytest.mark.parametrize(
    ("text", "relation", "neighbours"),
    [
        ("33", Relation.LEFT, ["870", "East"]),
        ("870", Relation.RIGHT, ["33", "4"]),
        ("33", Relation.ABOVE, ["91", "48", "Employees"]),
        ("91", Relation.BELOW, ["33", "76"]),
        ("4", Relation.ROW_LABEL, ["East"]),
        ("76", Relation.COLUMN_LABEL, ["Employees"]),
        ("76", Relation.COLUMN_HEADER, ["Employees", "48", "91"]),
        ("East", Relation.LEFT, []),
        (PROSE[1][0], Relation.PREVIOUS, [PROSE[0][0]]),
        (PROSE[1][0], Relation.NEXT, [PROSE[2][0]]),
        (PROSE[0][0], Relation.PREVIOUS, []),
        (PROSE[2][0], Relation.HEADING, ["Outlook"]),
    ],
)
def test_a_line_knows_its_neighbours_nearest_first(text, relation, neighbours):
    node = PAGE.texts.index(text)
    assert named(PAGE.relations.neighbours(node, relation)) == neighbours
    assert named(PAGE.relations.nearest_by_each(node, relation)) == neighbours[:1]
    assert (PAGE.relations.nearest(node, relation) is None) == (not neighbours)


def test_a_path_takes_its_steps_in_order_and_stays_off_the_page_once_it_leaves():
    paths = [TO_ITSELF, to_nearest(Relation.ROW_LABEL, Relation.ABOVE), to_nearest(Relation.RIGHT, Relation.LEFT)]
    ends = PAGE.relations.follow([*paths, *to_every(Relation.BELOW)])
    assert named(ends[:, PAGE.texts.index("4")]) == ["4", "South", None, "9", None]
    assert named(ends[:, PAGE.relations.no_line]) == [None] * 5


def test_surroundings_come_for_many_lines_at_once():
    which = Surroundings(every=[Relation.BELOW], nearest=[Relation.LEFT])
    found = PAGE.relations.surroundings([PAGE.texts.index("7"), PAGE.texts.index("4")], which)
    assert list(map(named, found)) == [["12", "4", "48"], ["9", None, "33"]]


def test_the_relations_fill_the_stored_table_without_overlap():
    assert [row for relation in Relation for row in relation.value] == list(range(len(PAGE.relations.table)))
