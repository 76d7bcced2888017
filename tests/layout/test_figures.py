"""Distance means something in a figure, so none of it may be closed."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageFilter

from qcuegraph.layout.measure import measure_layout
from tests.support.compacting import Sheet

NAMES, VALUES = ["North", "South", "East", "West"], [12, 47, 31, 88]
POINTS = np.random.default_rng(0).uniform(0, 100, (2, 14))


def floor_plan(axes):
    for xs, ys in ([0, 9, 9, 0, 0], [0, 0, 6, 6, 0]), ([3, 3], [0, 4]), ([0, 5], [4, 4]), ([5, 5, 9], [6, 2, 2]):
        axes.plot(xs, ys, "k")
    axes.text(1, 2, "Kitchen"), axes.text(6, 4, "Lounge")
    axes.set_axis_off()


def time_line(axes):
    axes.plot([0, 100], [0, 0], "k")
    for place, name in (0, "Founded"), (12, "Listed"), (70, "Merged"), (100, "Sold"):
        axes.plot([place, place], [0, 1], "k"), axes.text(place, 1.2, name, ha="center")
    axes.set(ylim=(-6, 6)), axes.set_axis_off()


CHARTS = {
    "bars": lambda axes: axes.bar(NAMES, VALUES),
    "pale bars lying down": lambda axes: axes.barh(NAMES, VALUES, color="#dde6f0"),
    "labelled bars": lambda axes: axes.bar_label(axes.barh(NAMES, VALUES, 0.3), label_type="center", color="white"),
    "outlined bars": lambda axes: axes.bar(NAMES, VALUES, fill=False),
    "one bar": lambda axes: (axes.barh(["Done"], [37], 0.2), axes.set(xlim=(0, 100), ylim=(-1, 1))),
    "thin stems": lambda axes: axes.vlines(range(4), 0, VALUES),
    "stacked bars": lambda axes: (axes.bar(NAMES, VALUES), axes.bar(NAMES, 100 - np.array(VALUES), bottom=VALUES)),
    "gantt": lambda axes: axes.barh(NAMES, VALUES, 0.3, left=[0, 20, 90, 140]),
    "line": lambda axes: (axes.plot(VALUES), axes.set(ylim=(0, 300))),
    "nearly flat line": lambda axes: (axes.plot([50, 50.5, 50.2, 51]), axes.set(ylim=(0, 100))),
    "steps": lambda axes: axes.step(range(4), VALUES),
    "scatter": lambda axes: axes.scatter(*POINTS),
    "three dots": lambda axes: axes.plot(VALUES[:3], NAMES[:3], "o"),
    "box plot": lambda axes: axes.boxplot(POINTS.T),
    "pie": lambda axes: axes.pie(VALUES, labels=NAMES),
    "floor plan": floor_plan,
    "time line": time_line,
}


def chart(name, style):
    figure = Figure(figsize=(6.5, 4.5), dpi=150)
    axes = figure.subplots()
    CHARTS[name](axes)
    if style == "grid lines only":
        axes.spines[:].set_visible(False), axes.tick_params(length=0)
        axes.grid(
            axis="x" if {label.get_text() for label in axes.get_yticklabels()} & {"North", "Done"} else "y",
            color="#d8d8d8",
        )
        axes.set_axisbelow(True)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def page_with(picture):
    sheet = Sheet((1300, 1700), font_px=22)
    sheet.prose(120), sheet.prose(1500)
    return sheet, sheet.piece(lambda _: sheet.image.paste(picture, (150, 450)))


@pytest.mark.parametrize("style", ["framed", "grid lines only"])
@pytest.mark.parametrize("name", CHARTS)
def test_a_chart_is_not_bent_while_the_page_around_it_closes(name, style):
    sheet, piece = page_with(chart(name, style))
    assert sheet.moves()[piece] is not None
    assert sheet.area < 0.6


def scene(size):
    """Soft shapes and grain, as a photograph has."""
    chance = np.random.default_rng(1)
    shapes = Image.fromarray(chance.integers(0, 255, (9, 12, 3), np.uint8)).resize(size, Image.Resampling.BICUBIC)
    grain = Image.fromarray(chance.integers(0, 255, (size[1], size[0], 3), np.uint8)).filter(ImageFilter.BoxBlur(2))
    return Image.blend(shapes, grain, 0.4)


def test_a_photograph_on_a_page_stays_whole_and_keeps_its_detail():
    sheet, piece = page_with(scene((600, 450)))
    assert sheet.moves()[piece] is not None
    assert [band.has_figure for band in measure_layout(sheet.image).bands].count(True) == 1


def test_a_photograph_has_no_layout_even_with_a_caption():
    sheet = Sheet((1200, 900))
    sheet.image.paste(scene((1200, 820)))
    sheet.prose(870, lines=1)
    assert measure_layout(sheet.image).letter_px is None


@pytest.mark.slow
def test_no_public_photograph_is_taken_for_a_page(data):
    photos = sorted((data / "photos" / "files").iterdir())
    assert [path.name for path in photos if measure_layout(Image.open(path).convert("RGB")).letter_px] == []
