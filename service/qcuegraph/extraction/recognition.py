"""The OCR engines: each reads one upright strip of pixels."""

import unicodedata
import warnings
from typing import NamedTuple, Protocol

import cv2
import numpy as np
import onnxruntime

from qcuegraph.errors import BadSetting, MissingExtra
from qcuegraph.extraction.ocr_networks import as_input, recogniser
from qcuegraph.extraction.sessions import CPU, open_session
from qcuegraph.extraction.unread_letters import text_with_unread_letters
from qcuegraph.graph.boxes import Floats, Ints

INPUT_HEIGHT_PX = 48
STEP_PX = 8  # input pixels for each character position
MAX_WIDTH_PX = 4800  # about 250 characters; bounds the output layer's memory
MIN_STEPS = 2
_BLANK = 0  # what the network gives between characters


class Reading(NamedTuple):
    text: str
    confidence: float  # the mean probability of its characters


class Recogniser(Protocol):
    """Reads one level strip of pixels, (h, w) or (h, w, 3) RGB, that holds a line of text."""

    def read(self, strip: np.ndarray) -> Reading: ...

    def can_read(self, text: str) -> bool:
        """Whether every character of the text, spaces aside, is in the engine's alphabet."""


class PpOcr:
    """Reads each line at its own width, so that no time goes into padding.

    The network passes over a letter that it cannot give, or gives a similar one, and is often sure of itself. The text
    has UNREAD in each such place.
    """

    def __init__(self, provider: str) -> None:
        self._session = open_session(recogniser(is_quantised=provider == CPU), provider)
        self._characters = characters_of(self._session)
        self._alphabet = frozenset(self._characters)

    def can_read(self, text: str) -> bool:
        return _is_written_in(self._alphabet, text)

    def read(self, strip: np.ndarray) -> Reading:
        (probabilities,), unread_log_odds = self._session.run(None, {"x": line_input(strip)})
        best = probabilities.argmax(axis=1)  # by position
        starts = character_starts(best)
        characters = {start: self._characters[best[start]] for start in starts.tolist()}
        if not "".join(characters.values()).strip():
            return Reading("", 0.0)
        certainties = probabilities[np.arange(len(best)), best]
        text = text_with_unread_letters(characters, certainties, unread_log_odds.ravel())
        return Reading(text, float(certainties[starts].mean()))


def characters_of(session: onnxruntime.InferenceSession) -> list[str]:
    """What each of PP-OCR's outputs stands for."""
    return ["", *session.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


def line_input(strip: np.ndarray) -> Floats:
    """A strip as PP-OCR takes it. It was trained with padded ends, so there is one position more than the strip has."""
    steps = round(INPUT_HEIGHT_PX * strip.shape[1] / strip.shape[0] / STEP_PX)
    scaled = cv2.resize(strip, (min(MAX_WIDTH_PX, max(MIN_STEPS, steps) * STEP_PX), INPUT_HEIGHT_PX))
    return np.pad(as_input(scaled), [(0, 0), (0, 0), (0, 0), (0, STEP_PX)])


def character_starts(best: Ints) -> Ints:
    """The positions at which a character begins. A run of the same output is one character."""
    return np.flatnonzero((best != _BLANK) & (np.diff(best, prepend=-1) != 0))


class EasyOcr:
    """Far slower, but it has models for scripts that PP-OCR lacks."""

    def __init__(self, provider: str, languages: tuple[str, ...]) -> None:
        try:
            import easyocr
            import torch
        except ImportError:
            raise MissingExtra.named("easyocr", "QCUEGRAPH_OCR_ENGINE=easyocr") from None
        torch.set_num_threads(1)
        warnings.filterwarnings("ignore", module=r"torch\.|easyocr\.")
        try:
            self._reader = easyocr.Reader(list(languages), gpu=provider != CPU, detector=False, verbose=False)
        except ValueError as error:
            raise BadSetting(f"QCUEGRAPH_OCR_LANGUAGES: {error}") from None
        except OSError as error:
            raise BadSetting(
                f"EasyOCR could not fetch its model ({error}). Put it under $EASYOCR_MODULE_PATH/model."
            ) from None
        # Its network may serve more languages than were chosen, but it gives only their characters.
        self._alphabet = frozenset(self._reader.character) & frozenset(self._reader.lang_char)

    def can_read(self, text: str) -> bool:
        return _is_written_in(self._alphabet, text)

    def read(self, strip: np.ndarray) -> Reading:
        grey = strip if strip.ndim == 2 else cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY)
        _, text, score = self._reader.recognize(np.ascontiguousarray(grey))[0]
        # EasyOCR's score is the product of its characters' odds to the power 2 / sqrt(length). This is their mean.
        return Reading(text.strip(), float(score) ** (0.5 / len(text) ** 0.5) if text.strip() else 0.0)


def _is_written_in(alphabet: frozenset[str], text: str) -> bool:
    """An accent that is stored apart from its letter counts as one character with it."""
    return alphabet.issuperset("".join(unicodedata.normalize("NFC", text).split()))
