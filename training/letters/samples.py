"""Has the engine read drawn lines, and labels each position by whether it failed there on a letter that it lacks."""

import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from qcuegraph.extraction.ocr_networks import recogniser_for_fitting
from qcuegraph.extraction.recognition import character_starts, characters_of, line_input
from qcuegraph.extraction.sessions import CPU, open_session
from qcuegraph.extraction.unread_letters import SIGN_REACH
from training.letters.strips import draw_strip
from training.letters.texts import RARE_SIGNS

READ, UNREAD, EITHER = 0, 1, -1  # a position's label. The last is left out of the loss
SELDOM_READ = frozenset(RARE_SIGNS + "Ạồ")  # though the alphabet has them
LOOK_ALIKES = frozenset("аеорсухАВЕКМНОРСТХ")  # Cyrillic letters whose shapes are Latin ones
MAX_MISREAD_SHARE = 0.3  # of a line's plain letters. Past it the line is a smudge, and a smudge is no unread letter
CORE_REACH = 0.3  # of a letter's width, from its middle: where a dropped letter must be marked


class Sample(NamedTuple):
    text: str
    characters: dict[int, str]  # as read, by position
    states: np.ndarray  # (positions, channels)
    labels: np.ndarray  # (positions,)


def samples(families: list[list[Path]], seed: int, make_line: Callable[[Random], str]) -> Iterator[Sample]:
    """Without end."""
    random, session = Random(seed), open_session(recogniser_for_fitting(), CPU)
    outputs = characters_of(session)
    alphabet = frozenset(outputs)
    while True:
        text = make_line(random)
        if not (strip := draw_strip(text, families, random)):
            continue
        (best,), states = session.run(None, {"x": line_input(strip.pixels)})
        characters = {start: outputs[best[start]] for start in character_starts(best).tolist()}
        labels = _labels(text, strip.spans * (len(best) - 1), characters, len(best), alphabet)
        spare_rare_signs(labels, text, characters)
        yield Sample(text, characters, states[0, :, 0].T.astype(np.float16), labels)


def _labels(
    text: str, spans: np.ndarray, characters: dict[int, str], positions: int, alphabet: frozenset[str]
) -> np.ndarray:
    """`spans` are in positions."""
    blocks = Levenshtein.opcodes(text, "".join(characters.values())).as_matching_blocks()
    starts = list(characters)
    read_at = {block.a + step: starts[block.b + step] for block in blocks for step in range(block.size)}
    labels, middles = np.full(positions, READ, np.int8), np.arange(positions) + 0.5
    failed = [place for place, each in enumerate(text) if place not in read_at and _is_lacking(each, alphabet)]
    for left, right in spans[failed]:
        labels[(left - 0.5 < middles) & (middles < right + 0.5)] = EITHER
    known = [place for place, each in enumerate(text) if each.isalnum() and each.isascii()]
    is_too_worn = sum(place not in read_at for place in known) > MAX_MISREAD_SHARE * len(known)
    for place in failed:
        if text[place] not in LOOK_ALIKES and not is_too_worn:
            left, right = spans[place]
            labels[np.abs(middles - (left + right) / 2) <= max(0.5, CORE_REACH * (right - left))] = UNREAD
            labels[[start for start in starts if left < start + 0.5 < right and characters[start] != " "]] = UNREAD
    labels[[start for start in read_at.values() if characters[start] != " "]] = READ
    return labels


def spare_rare_signs(labels: np.ndarray, text: str, characters: dict[int, str]) -> None:
    """Whether the engine gives a rare sign is near to chance, and the layers need not foresee it."""
    for start, character in characters.items():
        if character in RARE_SIGNS and character in text:
            nearby = range(max(0, start - SIGN_REACH), min(len(labels), start + SIGN_REACH + 1))
            labels[[position for position in nearby if not characters.get(position, "").strip()] + [start]] = EITHER


def _is_lacking(character: str, alphabet: frozenset[str]) -> bool:
    return character in SELDOM_READ or (character not in alphabet and unicodedata.category(character)[0] == "L")
