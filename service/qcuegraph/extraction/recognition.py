"""The OCR engines: each reads upright strips of pixels."""

import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Protocol

import cv2
import numpy as np
import onnxruntime

from qcuegraph.errors import BadSetting, MissingExtra
from qcuegraph.extraction.byte_layers import MIDDLE_BYTE
from qcuegraph.extraction.narrowing import MAX_CHARACTERS_PER_POSITION, width_share
from qcuegraph.extraction.ocr_networks import as_input, recogniser
from qcuegraph.extraction.output_layer import characters_in
from qcuegraph.extraction.sessions import CPU, open_session
from qcuegraph.extraction.unread_letters import MIN_TO_READ_AGAIN, text_with_unread_letters
from qcuegraph.graph.boxes import Floats, Ints
from qcuegraph.graph.page import UNREAD

INPUT_HEIGHT_PX = 48
STEP_PX = 8  # input pixels for each character position
MAX_WIDTH_PX = 4800  # about 250 characters; bounds the output layer's memory
MIN_STEPS = 2
_BLANK = 0  # what the network gives between characters

# On a GPU. More widths pad less, and each takes a copy of the weights.
BATCH_WIDTHS_PX = (160, 320, 640, 1280, 2560, MAX_WIDTH_PX + STEP_PX)
BATCH_PX = 5120  # of all a batch's lines together. Its scores take 48 MB


class Reading(NamedTuple):
    text: str
    confidence: float  # the mean probability of its characters


class Recogniser(Protocol):
    """Reads one level strip of pixels, (h, w) or (h, w, 3) RGB, that holds a line of text."""

    def read(self, strip: np.ndarray) -> Reading: ...

    def read_all(self, strips: Sequence[np.ndarray], threads: int) -> list[Reading]:
        """What `read` gives for each."""
        with ThreadPoolExecutor(threads) as pool:  # longest first, so that the threads finish together
            longest_first = np.argsort([len(strip) / strip.shape[1] for strip in strips]).tolist()
            futures = {line: pool.submit(self.read, strips[line]) for line in longest_first}
        return [futures[line].result() for line in range(len(strips))]

    def can_read(self, text: str) -> bool:
        """Whether every character of the text, spaces aside, is in the engine's alphabet."""


class PpOcr(Recogniser):
    """Reads each line at a width of its own, so that no time goes into padding.

    The network passes over a letter that it cannot give, or gives a similar one, and is often sure of itself. The text
    has UNREAD in each such place.
    """

    def __init__(self, provider: str) -> None:
        self._session = self._open(provider)
        self._characters = characters_of(self._session)
        self._alphabet = frozenset(self._characters)

    def can_read(self, text: str) -> bool:
        return _is_written_in(self._alphabet, text)

    def read(self, strip: np.ndarray) -> Reading:
        width, own_width = _input_width(strip, width_share(strip)), _input_width(strip)
        best, certainties, unread_log_odds = self._outputs(strip, width)
        reading = self._reading(best, certainties, unread_log_odds)
        is_crowded = len(reading.text) > MAX_CHARACTERS_PER_POSITION * width / STEP_PX
        may_hide_letter = UNREAD not in reading.text and unread_log_odds.max() > MIN_TO_READ_AGAIN
        if width < own_width and (is_crowded or may_hide_letter):
            return self._reading(*self._outputs(strip, own_width))
        return reading

    def _outputs(self, strip: np.ndarray, width: int) -> list[np.ndarray]:
        return [by_line[0] for by_line in self._session.run(None, {"x": line_input(strip, width)})]

    def _open(self, provider: str) -> onnxruntime.InferenceSession:
        return open_session(recogniser(in_bytes=True), provider)

    def _reading(self, best: Ints, certainties: Floats, unread_log_odds: Floats) -> Reading:
        """From what the network gives for each position of one line."""
        starts = character_starts(best)
        characters = {start: self._characters[best[start]] for start in starts.tolist()}
        if not "".join(characters.values()).strip():
            return Reading("", 0.0)
        text = text_with_unread_letters(characters, certainties, unread_log_odds)
        return Reading(text, float(certainties[starts].mean()))


class BatchedPpOcr(PpOcr):
    """For a GPU, which needs many lines at once, and plans its convolutions again whenever their shape changes.

    So there are a few widths, each with a session that only ever sees one shape. A line's own length decides its
    width, and the other lines of its batch have no say in its reading.
    """

    def _open(self, provider: str) -> onnxruntime.InferenceSession:
        model = recogniser(in_bytes=False)
        self._sessions = {width: open_session(model, provider) for width in BATCH_WIDTHS_PX}
        return self._sessions[BATCH_WIDTHS_PX[0]]

    def read(self, strip: np.ndarray) -> Reading:
        return self.read_all([strip], threads=1)[0]

    def read_all(self, strips: Sequence[np.ndarray], threads: int) -> list[Reading]:
        lines_by_width = defaultdict(list)
        for line, strip in enumerate(strips):
            lines_by_width[min(each for each in BATCH_WIDTHS_PX if each > _input_width(strip))].append(line)
        readings: dict[int, Reading] = {}
        for width, lines in lines_by_width.items():
            for start in range(0, len(lines), BATCH_PX // width):
                batch = lines[start : start + BATCH_PX // width]
                readings.update(zip(batch, self._read_batch([strips[line] for line in batch], width), strict=True))
        return [readings[line] for line in range(len(strips))]

    def _read_batch(self, strips: list[np.ndarray], width: int) -> list[Reading]:
        inputs = [line_input(strip)[0] for strip in strips]
        batch = np.full((BATCH_PX // width, INPUT_HEIGHT_PX, width, inputs[0].shape[2]), MIDDLE_BYTE, np.uint8)
        for line, pixels in enumerate(inputs):
            batch[line, :, : pixels.shape[1]] = pixels
        outputs = self._sessions[width].run(None, {"x": batch})
        return [
            self._reading(*(by_line[line, : pixels.shape[1] // STEP_PX] for by_line in outputs))
            for line, pixels in enumerate(inputs)
        ]


def pp_ocr(provider: str) -> PpOcr:
    """The form of PP-OCR that suits the provider."""
    return PpOcr(provider) if provider == CPU else BatchedPpOcr(provider)


def characters_of(session: onnxruntime.InferenceSession) -> list[str]:
    """What each of PP-OCR's outputs stands for."""
    return characters_in(session.get_modelmeta().custom_metadata_map)


def line_input(strip: np.ndarray, width: int | None = None) -> np.ndarray:
    """A strip as PP-OCR takes it, in its own proportions unless a width in pixels is given.

    The network was trained with padded ends, so there is one position more than the strip has.
    """
    scaled = cv2.resize(strip, (width or _input_width(strip), INPUT_HEIGHT_PX))
    return as_input(cv2.copyMakeBorder(scaled, 0, 0, 0, STEP_PX, cv2.BORDER_CONSTANT, value=[MIDDLE_BYTE] * 3))


def _input_width(strip: np.ndarray, share: float = 1.0) -> int:
    steps: int = round(share * INPUT_HEIGHT_PX * strip.shape[1] / strip.shape[0] / STEP_PX)
    return min(MAX_WIDTH_PX, max(MIN_STEPS, steps) * STEP_PX)


def character_starts(best: Ints) -> Ints:
    """The positions at which a character begins. A run of the same output is one character."""
    return np.flatnonzero((best != _BLANK) & (np.diff(best, prepend=-1) != 0))


class EasyOcr(Recogniser):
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
