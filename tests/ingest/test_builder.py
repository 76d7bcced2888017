import pytest

from qcuegraph.errors import MissingFont
from qcuegraph.ingest.documents import FAILURE, NEW, ORIGINAL, PAGES
from qcuegraph.service import Service
from qcuegraph.settings import Settings
from qcuegraph.store.base import Key


@pytest.mark.anyio
@pytest.mark.parametrize("is_skimmed", [False, True])
async def test_a_new_file_that_fails_is_kept_only_if_it_is_ready_for_questions(is_skimmed, monkeypatch):
    """A skimmed one is marked as new again where two senders upload it at once, and the slower is stored late."""

    async def fail(*_):
        raise MissingFont.named(None)

    async with Service(Settings(workers=1)) as service:
        monkeypatch.setattr(service.graph_maker, "first_graph", fail)
        monkeypatch.setattr(service.graph_maker, "finish", fail)
        documents, key = service.documents, Key("t", "id")
        fields = {ORIGINAL: b"%PDF", PAGES: b"40", NEW: documents.graph_field.encode()}
        await documents.store.create(key, fields | {documents.skim_field: b"a skim" if is_skimmed else b""})
        await service.builder.build(key)
        failure, original = await documents.store.read(key, FAILURE, ORIGINAL)
    assert b"missing_font" in failure
    assert original == (b"%PDF" if is_skimmed else None)
