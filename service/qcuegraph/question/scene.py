"""What a question says about a photograph: which things it names, or that it is about the whole scene. In English."""

import re

from qcuegraph.graph.kinds import bits
from qcuegraph.question.cues import Cue
from qcuegraph.question.patterns import any_of
from qcuegraph.question.request import Request
from qcuegraph.question.word_lists import FRAMING_FOR_THINGS, STOP_WORDS

MAX_TARGETS = 3
MAX_TARGET_WORDS = 6

_WHOLE_SCENE = any_of(r"""
    how many|number of|count|all|every\w*|each|any\w*|most|least|(?:larg|bigg|small|tall|clos|near|farth)est
    describe|caption|summar\w+|scene|happening|going on|weather|season|time of day|mood|taken|background|setting
    (?:kind|type) of (?:room|place)|why|nor?t?|without|(?:can|do|should) (?:i|we|you)|used (?:for|to|in)
    ^(?:is|are) there\b
""")
_RELATIONS = r"left|right|above|below|under\w*|over|beneath|behind|front|beside|next|near|closer?|far|farther|between"
_RELATION = any_of(_RELATIONS)
_PLACE = any_of(
    _RELATIONS,
    r"""
    (?:left|right|top|bottom)most|top|bottom|upper|lower|middle|cent(?:er|re)|corner|side|edge|foreground|furthe(?:r|st)
    apart|together|distance|position\w*|coordinates?|bounding|bbox|pixels?|point (?:to|at|out)|click
""",
)
_PHRASE_BREAK = any_of(
    _RELATIONS,
    r"""
    than|and|or
    is|are|was|were|does|do|has|have|of|to|in|on|at|by|with|from|that|which|who|what|where|how|wearing|holding|carrying
    (?<=.)[,?.;:]
""",
)
_NOT_THINGS = STOP_WORDS | FRAMING_FOR_THINGS
_WRITING = re.compile(r"\b(?:says?|written|read|text|words?|printed|name|number|price|brand)\b")
_PAPERWORK = bits(
    Cue.DATE, Cue.YEAR, Cue.DUE, Cue.TOTAL, Cue.TAX, Cue.MONEY, Cue.PERCENT, Cue.TITLE, Cue.SUBJECT, Cue.PAGE_NUMBER,
    Cue.FAX, Cue.ADDRESS, Cue.ORGANISATION,
)  # fmt: skip


def is_about_paperwork(request: Request) -> bool:
    """A date or a title is not a thing that a detector could find, even on a page that is mostly picture."""
    return bool(request.whole.cues & _PAPERWORK)


def is_about_whole_scene(request: Request) -> bool:
    """As a count is, or a question about the weather."""
    return bool(_WHOLE_SCENE.search(_first_question(request)))


def is_about_writing(request: Request) -> bool:
    """As "What does the sign say?" is, but not "What is left of the word STOP?"."""
    text = request.text
    return bool(_WRITING.search(text)) and not _WHOLE_SCENE.search(text) and not _RELATION.search(text)


def depends_on_places(request: Request) -> bool:
    """Whether it relates things, picks one by its place ("the left cup"), or asks for a position in the picture."""
    return len(targets(request)) > 1 or bool(_PLACE.search(request.text))


def targets(request: Request) -> list[str]:
    """The things to look for, the subject first: "Is the red cup left of the laptop?" gives "red cup" and "laptop"."""
    phrases = []
    for part in _PHRASE_BREAK.split(_first_question(request).replace("'s ", " , ")):
        kept = [word for word in part.split() if word not in _NOT_THINGS and word.removesuffix("s") not in _NOT_THINGS]
        if any(map(str.isalpha, kept)):
            phrases.append(" ".join(kept[:MAX_TARGET_WORDS]))
    return list(dict.fromkeys(phrases))[:MAX_TARGETS]


def _first_question(request: Request) -> str:
    return re.split(r"(?<=\?) ", request.text)[0]
