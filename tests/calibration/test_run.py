import re

import numpy as np
import pytest
from aiohttp import web

from qcuegraph.calibration.calls import MAX_RETRIES
from qcuegraph.calibration.pages import FONT_SIZES_PX, make_pages
from qcuegraph.calibration.run import calibrate
from qcuegraph.errors import InvalidRequest, ReaderBusy, ReaderFailed
from qcuegraph.settings import Settings
from qcuegraph.views.profiles import Profiles
from qcuegraph.views.token_rules import TokenRule
from tests.support.reader import replying, whole_reply
from tests.support.servers import command, free_port

pytestmark = pytest.mark.anyio

UNSHIPPED = TokenRule(cell_px=24, cell_tokens=1.5, base_tokens=30, max_cells=900)
TEXT_TOKENS = 21


def reading_from(smallest_px):
    """Knows each page by its question and place in the run, and gives the answer where the font is large enough."""
    pages = iter([page for font_px in FONT_SIZES_PX for page in make_pages(font_px)])

    def read(image, question):
        page = next(page for page in pages if question.startswith(page.question))
        return f"It says {page.answer}." if page.font_px >= smallest_px else "1000."

    return read


def act_as(reader, read, tokens=UNSHIPPED.tokens, model="my-vlm", max_pixels=10**8, otherwise="OK"):
    """Scripts a reader that charges by `tokens`, or reports no usage where that is None."""

    async def handle(request):
        if request.method == "GET":
            return web.json_response({"data": [{"id": model}]})
        images, question = reader.received[-1].images, reader.received[-1].json["messages"][0]["content"][-1]["text"]
        if any(image.width * image.height > max_pixels for image in images):
            return web.Response(status=400)
        reply = whole_reply(request.path, read(images[0], question) if question.startswith("What") else otherwise)
        reply["usage"] = tokens and {"prompt_tokens": TEXT_TOKENS + sum(tokens(*image.size) for image in images)}
        return web.json_response(reply)

    reader.script += [handle] * 200


async def calibrated(reader, out, model="my-vlm", font_sizes_px=FONT_SIZES_PX[:3], pages_per_size=8, **settings):
    await calibrate(Settings(reader_url=reader.url, reader_model=model, **settings), out, font_sizes_px, pages_per_size)
    return Profiles(out).for_model(model)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "own.toml"


@pytest.mark.slow
def test_the_command_needs_only_a_url_and_keeps_within_the_calls_that_it_states(reader, tmp_path):
    act_as(reader, reading_from(28), model=(model := '/models/My "VLM"'))
    run = command("calibrate", cwd=tmp_path, reader_url=reader.url)
    assert (run.returncode, run.stderr) == (0, "")
    stated = int(re.match(r"This makes at most (\d+) calls", run.stdout)[1])
    sizes_tried = re.findall(r"(\d+) px  (\d) of 8", run.stdout)
    assert sizes_tried == [("44", "8"), ("36", "8"), ("28", "8"), ("24", "0"), ("20", "0")]
    calls_saved = 8 * (len(FONT_SIZES_PX) - len(sizes_tried))
    assert len(reader.received) == stated - calls_saved - MAX_RETRIES
    assert f"export QCUEGRAPH_READER_MODEL='{model}'" in run.stdout

    profile = Profiles(tmp_path / "reader-profile.toml", model=model).default
    assert (profile.font_px, profile.text_px, profile.page_text_px) == (33.6, 45.4, 45.4)
    assert profile.tokens(600, 333) == UNSHIPPED.tokens(600, 333)


@pytest.mark.slow
def test_a_reader_that_is_not_there_is_one_line_and_no_file(tmp_path):
    run = command("calibrate", cwd=tmp_path, reader_url=f"http://127.0.0.1:{free_port()}/v1")
    assert (run.returncode, len(run.stderr.splitlines()), list(tmp_path.iterdir())) == (1, 1, [])
    assert "QCUEGRAPH_READER_URL" in run.stderr


@pytest.mark.slow
async def test_a_reader_that_really_reads_is_measured_at_the_size_that_it_sees(reader, out):
    from qcuegraph.extraction.detection import LineDetector
    from qcuegraph.extraction.ocr import Ocr
    from qcuegraph.extraction.recognition import PpOcr

    ocr = Ocr(LineDetector("CPUExecutionProvider", 1), PpOcr("CPUExecutionProvider"))
    shrinks = TokenRule(cell_px=16, max_long_px=384)

    def read(image, question):
        image.thumbnail((384, 384))
        return "\n".join(ocr.read(np.asarray(image)).texts)

    act_as(reader, read, shrinks.tokens)
    profile = await calibrated(reader, out, font_sizes_px=(44, 20, 12, 3), pages_per_size=4)
    assert (profile.max_long_px, profile.font_px) == (384, 14.4)
    assert reader.received[-1].images[0].size == (384, 384)


@pytest.mark.parametrize(("reply", "asks"), [("SHOW PAGES 2", True), ("$100.", False), ("SHOW PAGES <numbers>", False)])
async def test_a_reader_that_cannot_ask_for_more_is_not_offered_it(reader, out, reply, asks):
    act_as(reader, reading_from(36), otherwise=reply)
    assert (await calibrated(reader, out)).asks_for_more is asks


async def test_a_known_model_keeps_its_other_fields_under_the_measured_rule(reader, out):
    act_as(reader, reading_from(36))
    profile, claude = await calibrated(reader, out, "claude-x"), Profiles().by_name["claude"]
    assert (profile.cell_px, profile.font_px, profile.max_long_px > claude.max_long_px) == (24, 43.2, True)
    assert (profile.pdf_parts, profile.max_request_mb, profile.min_side_px) == ("text_and_picture", 32, 200)


async def test_an_unknown_model_takes_a_shipped_rule_and_nothing_else_of_that_profile(reader, out, capsys):
    act_as(reader, reading_from(36), Profiles().by_name["claude"].tokens, max_pixels=3_000_000)
    profile = await calibrated(reader, out)
    assert (profile.cell_px, profile.max_long_px, profile.pdf_parts) == (28, 1568, "keep")
    assert "no cost for 1700×2200" in capsys.readouterr().out


async def test_without_usage_a_named_profiles_rule_is_kept(reader, out, capsys):
    act_as(reader, reading_from(36), tokens=None)
    profile = await calibrated(reader, out, reader_profile="gpt-4o")
    assert (profile.tokens(1700, 2200), profile.with_detail("low").tokens(1700, 2200)) == (765, 85)
    assert re.search("gpt-4o is kept, unconfirmed.*unset QCUEGRAPH_READER_PROFILE\n", capsys.readouterr().out, re.S)


@pytest.mark.parametrize(
    ("smallest_px", "tokens", "message"),
    [
        (36, None, "does not tell what an image costs"),
        (36, lambda *_: 0, "does not tell what an image costs"),
        (99, UNSHIPPED.tokens, "read no font size exactly"),
    ],
)
async def test_what_could_not_be_measured_is_not_written(reader, out, smallest_px, tokens, message):
    act_as(reader, reading_from(smallest_px), tokens)
    with pytest.raises(ReaderFailed, match=message):
        await calibrated(reader, out)
    assert not out.exists()


async def test_a_busy_reader_is_waited_for_but_not_for_ever(reader, out):
    reader.script += [replying(429, Retry_After="0")] * MAX_RETRIES
    act_as(reader, reading_from(36))
    assert (await calibrated(reader, out)).font_px == 43.2

    reader.received.clear()
    reader.script[:] = [replying(429, Retry_After="0")] * 50
    with pytest.raises(ReaderBusy):
        await calibrated(reader, out)
    assert len(reader.received) == MAX_RETRIES + 1


@pytest.mark.parametrize("name", ["notes.txt", "missing/own.toml", "."])
async def test_a_bad_place_to_write_is_refused_before_any_call(reader, tmp_path, name):
    (tmp_path / "notes.txt").write_text("Some notes")
    with pytest.raises(InvalidRequest, match="--out"):
        await calibrated(reader, tmp_path / name)
    assert (reader.received, (tmp_path / "notes.txt").read_text()) == ([], "Some notes")
