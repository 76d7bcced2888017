import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw

from qcuegraph.graph.boxes import area
from tests.support.pages import NOTE, holds, pdf_of, saved
from tests.support.servers import Server, command, need

pytestmark = pytest.mark.slow

SIGN, BALL = (620, 110, 790, 280), (130, 430, 250, 550)


def scene(balls=(BALL,)):
    """Sky over grass, with a stop sign and balls."""
    rows = np.linspace(0, 1, 700)[:, None, None]
    colours = np.where(rows < 0.5, [70, 120, 200] + rows * 200, [20, 60, 10] + rows * [70, 130, 50])
    image = Image.fromarray(
        (colours + np.random.default_rng(0).normal(0, 7, (700, 1000, 1))).clip(0, 255).astype(np.uint8)
    )
    pen = ImageDraw.Draw(image)
    pen.rectangle((699, 270, 711, 520), fill="gray")
    pen.regular_polygon((705, 195, 88), 8, fill="red", outline="white", width=5)
    pen.text((705, 195), "STOP", fill="white", anchor="mm", font_size=54, stroke_width=1)
    for ball in balls:
        pen.ellipse(ball, fill="white", outline="black", width=2)
        for x, y in (60, 60), (60, 14), (16, 46), (104, 46), (33, 97), (87, 97):
            pen.regular_polygon((ball[0] + x, ball[1] + y, 15), 5, fill="black")
    return saved(image, "JPEG", quality=92)


@pytest.fixture(scope="module")
def seeing(tmp_path_factory):
    need(module="transformers")
    cache = tmp_path_factory.mktemp("cache")
    exported = command("export-vision", cache_dir=cache)  # it checks the export against transformers
    assert exported.returncode == 0, exported.stderr
    with Server(cache_dir=cache) as server:
        yield server


def test_an_object_gets_a_compact_window_and_a_relation_gets_both_from_one_pass(seeing):
    photo = seeing.upload(scene(), params={"branch": "visual"})
    assert seeing.metric("stage_seconds_count", stage="detect") == 1
    one = seeing.observe(photo, "What colour is the soccer ball?")
    assert (one["branch"], one["reason"], one["nodes"][0]["text"]) == ("visual", "detected", "soccer ball")
    assert holds([one["box"]], BALL)
    assert one["area"] < 0.15
    both = seeing.observe(photo, "Is the soccer ball left of the stop sign?")
    assert holds([both["box"]], BALL)
    assert holds([both["box"]], SIGN)
    view = Image.open(io.BytesIO(seeing.post("/render", photo, "Is the soccer ball left of the stop sign?").content))
    assert view.width * view.height == area(both["box"])
    assert seeing.metric("stage_seconds_count", stage="detect") == 1


def test_look_alikes_far_apart_are_packed_unless_a_window_or_a_place_is_asked_for(seeing):
    balls = BALL, (830, 550, 950, 670)
    photo, question = seeing.upload(scene(balls)), "What colour is the soccer ball?"
    found = seeing.observe(photo, question)
    view = Image.open(io.BytesIO(seeing.post("/render", photo, question).content))
    assert (found["view"]["kind"], found["view"]["width"], found["view"]["height"]) == ("packed", *view.size)
    assert all(holds(found["regions"], ball) for ball in balls)
    assert view.width * view.height < area(found["box"]) / 2
    assert seeing.observe(photo, question, view="window")["view"]["kind"] == "window"
    assert seeing.observe(photo, "What colour is the left soccer ball?")["view"]["kind"] == "window"


@pytest.mark.parametrize(
    ("question", "reason"),
    [("How many balls are there?", "global_question"), ("Where is the giraffe?", "low_confidence")],
)
def test_counts_and_weak_detections_get_the_full_view(seeing, question, reason):
    found = seeing.observe(seeing.upload(scene()), question)
    assert (found["strategy"], found["reason"]) == ("full", reason)


def test_scene_text_keeps_what_bears_it(seeing):
    found = seeing.observe(seeing.upload(scene()), 'What shape is the sign that says "stop"?')
    x0, y0, x1, y1 = found["box"]
    assert found["reason"] == "scene_text"
    assert (x0 <= SIGN[0], y0 <= SIGN[1], x1 >= SIGN[2], y1 >= SIGN[3]) == (True,) * 4


def test_a_page_never_pays_for_the_detector(seeing):
    before = seeing.metric("stage_seconds_count", stage="detect")
    assert seeing.observe(seeing.upload(pdf_of([NOTE])), "Where is the ball?")["branch"] == "text"
    assert seeing.metric("stage_seconds_count", stage="detect") == before


def test_without_the_extra_a_photo_gets_the_full_view_and_the_branch_says_what_to_install(tmp_path):
    (photo := tmp_path / "photo.jpg").write_bytes(scene())
    without = "import sys; sys.modules['tokenizers'] = None; from qcuegraph.cli import main; main()"
    auto, forced = (
        subprocess.run(
            [sys.executable, "-c", without, "observe", photo, "Where is the ball?", "--branch", branch],
            capture_output=True,
            text=True,
        )
        for branch in ("auto", "visual")
    )
    assert "full (photo" in auto.stdout
    assert "pip install '.[vision]'" in forced.stderr
