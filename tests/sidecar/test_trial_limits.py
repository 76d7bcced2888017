"""A trial takes only so much memory and disk."""

import asyncio
import json

import pytest

from qcuegraph.settings import Settings
from qcuegraph.sidecar.dialects import DIALECTS
from qcuegraph.sidecar.rewriter import Incoming
from qcuegraph.sidecar.trial import folder, trials
from tests.sidecar.bodies import CHAT
from tests.sidecar.in_process import Sidecar

BODY, DIALECT = json.dumps(CHAT.asking()).encode(), DIALECTS[CHAT.name]


def test_a_full_folder_takes_no_more_until_it_is_emptied(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "MAX_FOLDER_BYTES", 2 * len(BODY))  # room for one request, with its image
    kept = folder.DisagreementFolder(tmp_path)

    def keep_one():
        kept.keep({}, DIALECT, {"original": BODY})
        return len(list(tmp_path.glob("*/comparison.json")))

    assert [keep_one(), keep_one()] == [1, 1]
    for path in list(tmp_path.glob("*/*")):
        path.unlink()
    assert keep_one() == 1


@pytest.mark.anyio
@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES_IN_HAND", len(BODY)), ("MAX_TRIALS_IN_HAND", 1)])
async def test_no_request_is_drawn_past_a_limit_until_a_trial_ends(monkeypatch, limit, value):
    monkeypatch.setattr(trials, limit, value)
    sidecar = Sidecar(sidecar_focus=False)
    running = trials.Trials(sidecar.rewriter, Settings(sidecar_mode="shadow", sidecar_trial_share=1), sidecar.metrics)

    def draw():
        return running.draw(Incoming("default", DIALECT, BODY, "shadow", None), relay=None, request_id="")

    others = asyncio.all_tasks()
    first = draw()
    assert draw() is None
    first.ended.set()
    await asyncio.gather(*asyncio.all_tasks() - others)
    assert sidecar.counts("trials_skipped") == {("busy",): 1, ("no_first_reply",): 1}
    draw().ended.set()
    await running.close()
    await sidecar.rewriter.close()
