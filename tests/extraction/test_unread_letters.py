"""Letters that the OCR engine cannot give are marked, and never dropped or swapped in silence."""

import unicodedata

import numpy as np
import pytest

from qcuegraph.extraction.recognition import PpOcr
from qcuegraph.extraction.sessions import CPU
from qcuegraph.extraction.unread_letters import text_with_unread_letters
from qcuegraph.graph.page import UNREAD
from tests.support.strips import strip_of

pytestmark = pytest.mark.slow
FONTS = ["DejaVuSans.ttf", "DejaVuSerif.ttf", "DejaVuSans-Bold.ttf"]


@pytest.fixture(scope="module")
def engine():
    return PpOcr(CPU)


def test_the_engine_knows_which_texts_its_alphabet_can_spell(engine):
    assert engine.can_read("Größe:\u00a012 €\t合計")
    assert engine.can_read(unicodedata.normalize("NFD", "déjà payé"))
    assert not engine.can_read("Tổng cộng")
    assert not engine.can_read("Итого")


def grey_strip(text, font_name):
    return strip_of(text, font_name=font_name, font_px=28)[:, :, 0].copy()


@pytest.mark.parametrize("font", ["DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSansMono.ttf"])
@pytest.mark.parametrize("sign", "₹₴₪₺₫")
def test_a_currency_sign_is_read_or_marked_and_its_number_stays(engine, font, sign):
    text = engine.read(grey_strip(f"Total {sign}1,250.00", font)).text.replace(" ", "")
    assert text in (f"Total{sign}1,250.00", f"Total{UNREAD}1,250.00")


def test_a_sign_that_looks_like_a_letter_when_narrowed_is_still_marked(engine):
    assert engine.read(grey_strip("Paid ₽980.00", "DejaVuSerif.ttf")).text == f"Paid {UNREAD}980.00"


@pytest.mark.parametrize("font", FONTS)
def test_a_letter_that_the_alphabet_lacks_is_marked_where_it_stands(engine, font):
    assert engine.read(grey_strip("Tổng cộng thanh toán", font)).text == f"T{UNREAD}ng c{UNREAD}ng thanh toán"


def test_a_word_in_another_script_is_marked(engine):
    assert UNREAD in engine.read(grey_strip("Invoice 4471 for ждущий", FONTS[0])).text


@pytest.mark.parametrize("font", FONTS)
@pytest.mark.parametrize("text", ["Größe: 12 €", "Déjà payé £7,500", "P500 W2 N7 $27", "Příliš žluťoučký", "• Paid"])
def test_what_the_engine_knows_is_not_marked(engine, font, text):
    assert UNREAD not in engine.read(grey_strip(text, font)).text


@pytest.mark.parametrize(
    ("first", "certainty", "log_odds", "text"),
    [("7", 0.5, 3, f"{UNREAD}5"), ("7", 0.99, 3, "75"), ("7", 0.99, 8, f"{UNREAD}5"), ("₹", 0.4, 8, "₹5")],
)
def test_it_takes_more_to_overrule_a_character_that_the_engine_is_sure_of(first, certainty, log_odds, text):
    certainties, by_position = np.array([certainty, 1, 1, 1]), np.array([log_odds, -9, -9, -9])
    assert text_with_unread_letters({0: first, 3: "5"}, certainties, by_position) == text
