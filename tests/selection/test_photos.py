import numpy as np
import pytest

from qcuegraph.graph.boxes import contains, union
from qcuegraph.graph.objects import Objects
from qcuegraph.question.scene import depends_on_places
from qcuegraph.retrieval.pages import retrieve
from qcuegraph.selection import gate, paper
from qcuegraph.selection.evidence import Detection
from qcuegraph.selection.photos import ObjectRanking, choose_objects, detect
from tests.support.observing import document_of, understand
from tests.support.pages import graph_of

CUP, FAR_CUP, THIRD_CUP = (1300, 1800, 1400, 1900), (200, 200, 300, 300), (200, 1800, 300, 1900)


def select(scores_by_box, *, keeps_places=False):
    """The gated selection in a photograph where the detector saw cups, best first."""
    request = understand("What colour is the cup?")
    pages = retrieve(document_of(graph_of([], content="photo")).graph, request)
    cups = [Detection("cup", box, score) for box, score in scores_by_box.items()]
    ranking = ObjectRanking([cups], paper.rank(pages.page, request), keeps_places=keeps_places)
    return gate.apply(request, pages, ranking, choose_objects(ranking), is_on=True, wants_page=False)


def test_two_boxes_of_one_object_are_one_detection_that_outranks_a_lone_box():
    boxes = np.array([(500, 500, 600, 600), (0, 0, 100, 100), (5, 5, 105, 105)])
    scores = np.array([0.5, 0.45, 0.4])
    objects = Objects(boxes, embeddings=np.zeros((3, 2)), biases=np.log(scores / (1 - scores)))
    found = detect(objects, "cup", np.zeros(2))
    assert [detection.box for detection in found] == [(0, 0, 100, 100), (500, 500, 600, 600)]
    assert [detection.score for detection in found] == pytest.approx([0.57, 0.5])


def test_each_likely_box_is_a_region_with_context_and_the_window_holds_them_all():
    selection = select({CUP: 0.6, FAR_CUP: 0.2, THIRD_CUP: 0.1})
    assert selection.regions == [(1223, 1723, 1477, 1977), (123, 123, 377, 377)]
    assert selection.evidence.box == union(selection.regions)


def test_boxes_whose_context_overlaps_share_a_region_even_through_a_third():
    left, right, between = (200, 200, 300, 300), (600, 200, 700, 300), (400, 200, 500, 300)
    joined, alone = select({left: 0.6, CUP: 0.5, right: 0.4, between: 0.3}).regions
    assert contains(joined, union([left, right]))
    assert contains(alone, CUP)


def test_boxes_that_nearly_fill_their_window_stay_in_it():
    selection = select({FAR_CUP: 0.6, (500, 200, 600, 300): 0.5})
    assert selection.regions == [selection.evidence.box] == [(123, 123, 677, 377)]


def test_things_that_must_keep_their_places_share_one_window():
    (window,) = select({CUP: 0.6, FAR_CUP: 0.5}, keeps_places=True).regions
    assert contains(window, union([CUP, FAR_CUP]))


@pytest.mark.parametrize(
    ("count", "score", "reason"), [(12, 0.5, "detected"), (13, 0.5, "low_confidence"), (2, 0.09, "low_confidence")]
)
def test_a_crowd_or_a_guess_gets_the_whole_picture_in_place_of_crops(count, score, reason):
    assert select({(100 * at, 160 * at, 100 * at + 50, 160 * at + 50): score for at in range(count)}).reason == reason


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Is the cup left of the laptop?", True),
        ("Is the cup on the table?", True),
        ("What colour is the left cup?", True),
        ("What colour is the cup in the middle?", True),
        ("What is behind the cup?", True),
        ("Where is the cup? Give its bounding box.", True),
        ("What colour is the cup?", False),
        ("Where is the laptop?", False),
    ],
)
def test_relations_and_positions_depend_on_places(question, expected):
    assert depends_on_places(understand(question)) is expected
