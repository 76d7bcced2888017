"""A question, taken apart once."""

import re
from dataclasses import dataclass

from qcuegraph.graph.text import fold, words
from qcuegraph.selection.cues import cues_of

MAX_TERMS = 32  # bounds the work that a very long question can cause

STOP_WORDS = frozenset(
    words("""
    a about according all also am an and any are as at be been being by can could did do does for from give given had
    has have he her here his how i if in into is it its listed me mention mentioned my of on or our per please s she
    shall should show shown so specified stated tell than that the their them there these they this those to us was we
    were what whats when where which who whom whose why will with would written you your many much document image find
    am das dem den der des die ein eine einer fur hat im ist lautet mit sind und von wann was welche welcher wer wie
    wo zu au aux ce cette combien d dans de du en est et l la le les ou quand que quel quelle qui sont sur un une
    cual cuando cuanto del donde el es las los para por quien se son una y
    什么 是什 多少 是多 请问 です すか ます 何で は何 はい くら いく
    """)
)
QUOTED = re.compile(r"""(?<!\w)(?:"([^"]+)"|'(.+?)'(?!\w))""")


@dataclass(frozen=True, slots=True)
class Question:
    folded: str
    words: list[str]
    terms: list[str]  # the distinct content words, in order
    quoted: frozenset[str]  # words between quotation marks
    cues: int


def parse(text: str) -> Question:
    folded = " ".join(fold(text).split())
    every = words(folded)
    quoted = frozenset(word for match in QUOTED.finditer(folded) for word in words(match[1] or match[2]))
    # A stop word still counts where it is all that is quoted, as the key "To" may be.
    ignored = STOP_WORDS - quoted if quoted and quoted <= STOP_WORDS else STOP_WORDS
    terms = list(dict.fromkeys(word for word in every if word not in ignored))
    return Question(folded, every, terms[:MAX_TERMS], quoted, cues_of(every))
