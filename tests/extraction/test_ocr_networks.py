"""The networks are rearranged for speed, and still give what the stock ones give."""

import numpy as np
import onnx
import pytest

from qcuegraph.extraction import byte_layers, ocr_networks, output_layer
from qcuegraph.extraction.narrowing import MIN_WIDTH_SHARE, width_share
from qcuegraph.extraction.ocr_networks import as_input, detector, recogniser, weights_path
from qcuegraph.extraction.recognition import BatchedPpOcr, PpOcr
from qcuegraph.extraction.sessions import CPU, open_session
from tests.support.strips import strip_of

pytestmark = pytest.mark.slow
LINES = ["Balance due: $1,110.00", "Will call 1-800-555-0100", "Größe 12 €", "7"]
INKS_AND_PAPERS = [("black", "white"), ("#c8c8c8", "#ebebeb"), ("#e02020", "#ffe060"), ("white", "#103080")]


@pytest.fixture(scope="module")
def page():
    pixels = np.full((256, 352, 3), 255, np.uint8)
    for row, (text, colours) in enumerate(zip(LINES, INKS_AND_PAPERS, strict=True)):
        strip = strip_of(text, *colours)
        pixels[64 * row : 64 * row + 64] = strip[0, 0]
        pixels[64 * row + 16 : 64 * row + 48, 16 : 16 + strip.shape[1]] = strip
    return pixels


@pytest.fixture(scope="module")
def stock_map(page):
    planes = (page[None, :, :, ::-1].transpose(0, 3, 1, 2) / 127.5 - 1).astype(np.float32)
    return open_session(weights_path("det"), CPU).run(None, {"x": planes})[0][0, 0] * 255


@pytest.fixture(scope="module")
def engine():
    return PpOcr(CPU)


def map_of(page, model, threads=1):
    return open_session(model, CPU, threads).run(None, {"x": as_input(page)})[0][0]


def weights_in(model, dtype):
    arrays = map(onnx.numpy_helper.to_array, onnx.load_from_string(model).graph.initializer)
    return np.concatenate([array.ravel() for array in arrays if array.dtype == dtype])


def overlap_of_text(found, stock_map):
    ours, stock = found > 127, stock_map > 127
    return (ours & stock).sum() / (ours | stock).sum()


@pytest.mark.parametrize("network", [detector, recogniser])
@pytest.mark.parametrize("in_bytes", [True, False])
def test_no_weight_is_so_small_that_a_product_of_two_is_subnormal(network, in_bytes):
    sizes = np.abs(weights_in(network(in_bytes=in_bytes), np.float32))
    assert sizes[sizes > 0].min() > np.sqrt(np.finfo(np.float32).smallest_normal)


def test_the_detector_without_its_tiny_weights_gives_the_stock_map(page, stock_map):
    assert np.abs(map_of(page, detector(in_bytes=False)) - stock_map).max() < 1.1  # it is rounded down to a byte


def test_the_detector_in_bytes_marks_the_same_text_with_any_number_of_threads(page, stock_map):
    model = detector(in_bytes=True)
    found = map_of(page, model)
    assert overlap_of_text(found, stock_map) > 0.9
    assert np.array_equal(map_of(page, model, threads=3), found)


@pytest.mark.parametrize(("ink", "paper"), INKS_AND_PAPERS)
def test_faint_and_coloured_print_is_read(engine, ink, paper):
    assert [engine.read(strip_of(text, ink, paper)).text for text in LINES] == LINES


def test_ideographs_are_read_among_letters(engine):
    assert engine.read(strip_of("合計3,000円税込", font_name="NotoSansCJK-Regular.ttc")).text == "合計3,000円税込"


def test_the_narrower_weights_of_a_cpu_without_vnni_read_the_same(monkeypatch, page, stock_map):
    for module in byte_layers, output_layer:
        monkeypatch.setattr(module, "weight_limit", lambda: byte_layers.MAX_INT7)
    assert [reading.text for reading in PpOcr(CPU).read_all(list(map(strip_of, LINES)), threads=2)] == LINES
    models = detector(in_bytes=True), recogniser(in_bytes=True)
    assert overlap_of_text(map_of(page, models[0]), stock_map) > 0.9
    assert [np.abs(weights_in(model, np.int8)).max() for model in models] == [byte_layers.MAX_INT7] * 2


@pytest.mark.parametrize(("name", "network"), [("det", detector), ("rec", recogniser)])
def test_weights_whose_ranges_were_not_measured_stay_in_floats(name, network, tmp_path, monkeypatch, caplog):
    model = onnx.load(weights_path(name))
    changed = next(tensor for tensor in model.graph.initializer if len(tensor.dims) == 4)
    changed.CopyFrom(onnx.numpy_helper.from_array(8 * onnx.numpy_helper.to_array(changed), changed.name))
    onnx.save(model, tmp_path / "other.onnx")
    monkeypatch.setattr(ocr_networks, "weights_path", lambda _: str(tmp_path / "other.onnx"))
    stays_in_floats = network(in_bytes=True) == network(in_bytes=False)  # pytest would be slow to show megabytes
    assert stays_in_floats
    assert "other.onnx is not the file that the 8-bit ranges were measured on" in caplog.text


def test_wide_print_is_narrowed_and_close_print_is_not():
    text, font_name = "Shipping will follow", "DejaVuSansMono.ttf"
    wide, close = strip_of(text, font_name=font_name), strip_of(text, font_name=font_name, width_share=0.5)
    assert MIN_WIDTH_SHARE <= width_share(wide) < 0.9
    assert width_share(close) == 1


def test_close_print_that_was_taken_for_wide_is_read_again(engine, monkeypatch):
    monkeypatch.setattr("qcuegraph.extraction.recognition.width_share", lambda strip: MIN_WIDTH_SHARE)
    text = "Billing address: 1100 Hill Street"
    assert engine.read(strip_of(text, width_share=0.75)).text == text


def test_a_line_in_a_batch_for_a_gpu_reads_as_it_does_alone():
    batched, strips = BatchedPpOcr(CPU), [strip_of(text) for text in (LINES[0], LINES[3], LINES[1])]
    readings = batched.read_all(strips, threads=1)
    assert [reading.text for reading in readings] == [LINES[0], LINES[3], LINES[1]]
    assert batched.read(strips[2]).confidence == pytest.approx(readings[2].confidence)
