import numpy as np
import pytest

from qcuegraph.graph.objects import Objects
from qcuegraph.selection.photos import detect


def test_two_boxes_of_one_object_are_one_detection_that_outranks_a_lone_box():
    boxes = np.array([(500, 500, 600, 600), (0, 0, 100, 100), (5, 5, 105, 105)])
    scores = np.array([0.5, 0.45, 0.4])
    objects = Objects(boxes, embeddings=np.zeros((3, 2)), biases=np.log(scores / (1 - scores)))
    found = detect(objects, "cup", np.zeros(2))
    assert [detection.box for detection in found] == [(0, 0, 100, 100), (500, 500, 600, 600)]
    assert [detection.score for detection in found] == pytest.approx([0.57, 0.5])
