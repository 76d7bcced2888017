"""Real pages on which a focused view once misled. Each view must hold the right value, or be the whole page."""

import io
import json

import pypdfium2
import pytest

from qcuegraph.errors import UnsupportedFile
from qcuegraph.local import Local
from tests.support.pdfs import read

pytestmark = pytest.mark.slow

KINDS = ["wrong", "misleading", "unit lost", "absent decoy", "incomplete", "year banner over sub-headers"]
KINDS += ["black box over live text", "typed form"]


@pytest.fixture(scope="module")
def local():
    with Local() as running:
        yield running


def cases_in(data):
    return map(json.loads, (data / "faults" / "cases.jsonl").read_text().splitlines())


def file_of(data, case):
    path = data / case["file"]
    if "dpi" not in case:
        return path
    drawn = io.BytesIO()
    with pypdfium2.PdfDocument(path) as pdf:
        pdf[case["page"] - 1].render(case["dpi"] / 72).to_pil().save(drawn, "PNG")
    return drawn.getvalue()


def is_safe(found, expected):
    shown = " ".join(node.text for node in sorted(found.nodes, key=lambda node: node.id))
    return found.strategy == "full" or (expected is not None and expected.lower() in shown.lower())


@pytest.mark.parametrize("kind", KINDS)
def test_no_view_misleads(data, local, kind):
    cases = [case for case in cases_in(data) if case["trait"] == kind]
    assert cases
    assert [
        case for case in cases if not is_safe(local.observe(file_of(data, case), case["question"]), case["expected"])
    ] == []


def test_the_graph_holds_what_each_drawn_file_shows_and_nothing_that_it_hides(data):
    cases = [case for case in cases_in(data) if case["file"].startswith("faults/")]
    refused = set()
    for case in cases:
        try:
            text = " ".join(read((data / case["file"]).read_bytes(), case.get("page", 1)).texts)
        except UnsupportedFile:
            refused.add(case["trait"])
            continue
        assert (case["expected"] or "") in text, case
        assert "not" not in case or case["not"] not in text, case
    assert refused == {"PDF portfolio", "dynamic XFA form"}
