import pytest

from qcuegraph.calibration.scoring import SizeScore, is_exact, smallest_exact_size


@pytest.mark.parametrize(
    ("answer", "reply", "expected"),
    [
        ("58,293.47", "58,293.47.", True),
        ("58,293.47", "It is **$58293.47**, I think", True),
        ("58,293.47", '{"value": "58.293,47"}', True),
        ("58,293.47", "Rent:58, 293. 47\nOrder: PF-78632", True),
        ("58,293.47", "5829347", False),
        ("58,293.47", "158,293.47", False),
        ("58,293.47", "1,58,293.47", False),
        ("58,293.47", "58,293.472", False),
        ("58,293.47", "58,293.41", False),
        ("58,293.47", "", False),
        ("PF-78632", "the code is pf 78632", True),
        ("PF-78632", "ＰＦ－７８６３２", True),
        ("PF-78632", "PF_78632.", True),
        ("PF-78632", "78632", False),
        ("PF-78632", "APF-78632", False),
        ("PF-78632", "PF-786321", False),
    ],
)
def test_a_reply_counts_by_its_characters_and_not_by_its_form(answer, reply, expected):
    assert is_exact(answer, reply) is expected


@pytest.mark.parametrize(
    ("exact_of_eight", "expected"),
    [
        pytest.param([8, 8, 8, 2, 0], 12, id="a clean edge"),
        pytest.param([7, 8, 7, 8, 0], 10, id="stray slips at large sizes"),
        pytest.param([8, 8, 0, 0, 1], 16, id="a lucky read"),
        pytest.param([8, 8, 4, 8, 0], 16, id="a lucky size"),
        pytest.param([8, 8, 7, 3, 0], 16, id="a slip at the edge"),
        pytest.param([7, 7, 2, 0, 0], 20, id="never quite exact"),
        pytest.param([6, 5, 1, 0, 0], None, id="never near"),
    ],
)
def test_the_smallest_exact_size(exact_of_eight, expected):
    scores = [SizeScore(font_px, exact, 8) for font_px, exact in zip((20, 16, 12, 10, 8), exact_of_eight, strict=True)]
    assert smallest_exact_size(scores) == expected
