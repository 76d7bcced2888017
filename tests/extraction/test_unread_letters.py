"""Letters that the OCR engine cannot give are marked, and never dropped or swapped in silence."""

import unicodedata

import pytest

from qcuegraph.extraction.recognition import PpOcr
from qcuegraph.extraction.sessions import CPU

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def engine():
    return PpOcr(CPU)


def test_the_engine_knows_which_texts_its_alphabet_can_spell(engine):
    assert engine.can_read("Größe:\u00a012 €\t合計")
    assert engine.can_read(unicodedata.normalize("NFD", "déjà payé"))
    assert not engine.can_read("Tổng cộng")
    assert not engine.can_read("Итого")
