"""A saving is a share of every image that passes."""

import asyncio

import pytest

from tests.sidecar.bodies import ASKS_FOR_BOX, CHAT, GPT, PAGE, PHOTO, RESPONSES, opened
from tests.sidecar.in_process import SHIPPED_PROFILES, Sidecar

LINKED = {"type": "image_url", "image_url": {"url": "https://images.invalid/a.png"}}
MIXED = CHAT.request(CHAT.user(CHAT.image(), CHAT.image(PHOTO), LINKED))


def cost(*images, model=CHAT.model):
    return sum(SHIPPED_PROFILES.for_model(model).tokens(*opened(image).size) for image in images)


def tokens(sidecar, use):
    return tuple(sidecar.counts("image_tokens").get((use, image)) for image in ("page", "view"))


def test_a_rewritten_request_counts_its_forwarded_images_too():
    sidecar = Sidecar()
    sent = sidecar.send(CHAT, MIXED)
    assert tokens(sidecar, "sidecar") == sent.outcome.tokens == (cost(PAGE, PHOTO), cost(*sent.files))
    assert sidecar.counts("sidecar_files") == {("compact", "true"): 1, ("photo", "true"): 1, ("not_inline", "false"): 1}
    assert sidecar.counts("sidecar_requests") == {("rewritten", "compact"): 1}


@pytest.mark.parametrize(("question", "mode", "reason"), [(ASKS_FOR_BOX, "rewrite", "coordinates"), ("", "off", "off")])
def test_a_forwarded_page_counts_in_full_and_takes_no_worker(question, mode, reason):
    sidecar = Sidecar()
    sent = sidecar.send(CHAT, CHAT.asking(question), mode=mode)
    assert (sent.reason, sent.is_untouched, sidecar.pool.calls) == (reason, True, 0)
    assert tokens(sidecar, "sidecar") == (cost(PAGE), cost(PAGE))
    assert sidecar.counts("sidecar_files") == {(reason, "true"): 1}


def test_an_image_is_priced_at_its_detail(sidecar):
    low = sidecar.send(RESPONSES, RESPONSES.request(RESPONSES.user(RESPONSES.image(detail="low"))))
    assert 0 < low.outcome.tokens.before < cost(PAGE, model=GPT) / 2


def test_shadow_mode_counts_what_it_would_save_apart_from_what_was_sent(sidecar):
    shadow = Sidecar()
    assert shadow.send(CHAT, MIXED, mode="shadow").is_untouched
    assert tokens(shadow, "shadow") == sidecar.send(CHAT, MIXED).outcome.tokens
    assert tokens(shadow, "sidecar") == (cost(PAGE, PHOTO), cost(PAGE, PHOTO))
    assert set(shadow.counts("sidecar_files")) == {("shadow", "true"), ("photo", "true"), ("not_inline", "false")}


@pytest.mark.parametrize("mode", ["rewrite", "shadow"])
def test_tokens_are_also_counted_by_profile_and_reason(sidecar, mode):
    counted, compact = Sidecar(), cost(sidecar.send(CHAT, MIXED).files[0])
    counted.send(CHAT, MIXED | {"model": f"{CHAT.model}-the-callers-own-words"}, mode=mode)
    assert counted.counts("sidecar_tokens") == {
        (mode, "qwen2.5-vl", "compact", "page"): cost(PAGE),
        (mode, "qwen2.5-vl", "compact", "view"): compact,
        (mode, "qwen2.5-vl", "photo", "page"): cost(PHOTO),
        (mode, "qwen2.5-vl", "photo", "view"): cost(PHOTO),
    }


def test_a_caller_that_opts_out_lowers_the_saving_that_shadow_mode_reports():
    sidecar = Sidecar(sidecar_mode="shadow")
    sidecar.send(CHAT, CHAT.asking(), mode="off")
    assert tokens(sidecar, "shadow") == (cost(PAGE), cost(PAGE))


@pytest.mark.anyio
async def test_what_shadow_mode_has_no_time_for_shows_as_not_counted():
    sidecar = Sidecar(max_backlog=1)
    sidecar.pool.gate = asyncio.Event()
    for _ in range(2):
        assert (await sidecar.rewrite(CHAT, CHAT.asking(), mode="shadow")).is_untouched
    assert sidecar.counts("sidecar_files") == {("busy", "false"): 1}
    await sidecar.rewriter.close()


@pytest.mark.parametrize(
    ("reason", "body"), [("unknown_model", CHAT.asking(model="mystery")), ("unknown_shape", {"messages": "image"})]
)
def test_a_cost_that_cannot_be_told_shows_as_not_counted(reason, body):
    sidecar = Sidecar()
    assert sidecar.send(CHAT, body).outcome.tokens is None
    assert (sidecar.counts("sidecar_files"), sidecar.counts("image_tokens")) == ({(reason, "false"): 1}, {})


def test_a_request_for_a_token_count_is_rewritten_and_saves_nothing():
    sidecar = Sidecar()
    assert sidecar.send(CHAT, CHAT.asking(), only_counts_tokens=True).reason == "compact"
    assert sidecar.counts("image_tokens") == sidecar.counts("sidecar_files") == {}


def test_a_sidecar_that_the_operator_turned_off_looks_at_nothing():
    sidecar = Sidecar(sidecar_mode="off")
    assert sidecar.send(CHAT, MIXED, mode="off").is_untouched
    assert (sidecar.counts("sidecar_files"), sidecar.counts("sidecar_requests")) == ({}, {("forwarded", "off"): 1})
