"""Puts UNREAD in a line's text where the recogniser met a letter or a sign that it cannot give.

Its alphabet lacks most Vietnamese vowels, and whole scripts. It has currency signs such as ₹, but seldom gives them:
"₹500" becomes "500" or "7500". Layers on the network's own states tell where this happens (see `ocr_networks`).
"""

import re

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.page import UNREAD

# In log odds. Lower finds more, and marks more smudges and handwriting, each of which may cost a question its focus.
MIN_TO_INSERT = 2.0  # where nothing was read, or what was read is doubtful
MIN_TO_OVERRULE = 4.0  # where the engine is sure of a character
MIN_TO_READ_AGAIN = -2.0  # a narrowed strip, at its own width. Narrowed, "₦" looks too much like "N"
SURE = 0.9  # the probability that the engine gives such a character

SIGN_REACH = 2  # positions on each side of a currency sign that its ink may cover
_RARE_SIGN = re.compile("[₠-₫₭-₿]")  # where the engine does give one of these, it is believed
_REPEATED = re.compile(f"{UNREAD}+")


def text_with_unread_letters(characters: dict[int, str], certainties: Floats, log_odds: Floats) -> str:
    """`characters` are by position along the line. The arrays have a number for each position.

    One UNREAD stands for a whole run of letters, since there is no telling how many they are.
    """
    marked = dict(characters)
    for position in (log_odds > MIN_TO_INSERT).nonzero()[0].tolist():
        nearby = range(position - SIGN_REACH, position + SIGN_REACH + 1)
        if any(_RARE_SIGN.match(characters.get(each, "")) for each in nearby):
            continue
        character = characters.get(position, "")
        if not character.strip():
            marked[position] = character + UNREAD
        elif certainties[position] < SURE or log_odds[position] > MIN_TO_OVERRULE:
            marked[position] = UNREAD
    return _REPEATED.sub(UNREAD, "".join(marked[position] for position in sorted(marked))).strip()
