"""Finds the question in a prompt that an application wrote for its reader."""

import re
from collections.abc import Sequence

from qcuegraph.graph.text import fold
from qcuegraph.selection.patterns import any_of
from qcuegraph.selection.scope import sets_a_task

MAX_CHARACTERS = 8000

_SENTENCES = re.compile(r"\n+|(?<=[?？。!])\s*|(?<=[a-z]{3}[.])\s+(?=[A-Z])")
_LABEL = re.compile(r"^.*?\b(?:question|query|q|frage|pregunta) ?: *|</?\w+>|^[#>*\s-]+", re.IGNORECASE)
_LEAD_IN = re.compile(
    r"^(?:based on|according to|looking at|using|from|given|in) (?:this|the) (?:\w+ ){0,2}?\w+, *", re.IGNORECASE
)
_BOILERPLATE = any_of(r"""
    (?:short |final )?answer|respond|reply|output|return only|be|keep|use|do not|don't|no|never|one word|a ?:
    you are|you're|you will|your (?:answer|response|task)|if (?:you|the answer|it|not|unsure|there)
    thanks|thank you|hi|hello|here is|here's|this is an?|attached|look at|(?:refer to|consider|examine) the
    (?:give|provide|write) (?:me )?(?:only|just|an? [\w ,]*(?:answer|response)|the [\w ]*answer)
    read the [\w ]+ and answer|antworte\w*|repond\w+|respond[ae]
    请.*回答|.*答えて
""")
_POLITE = re.compile(r"^\W*(?:please |just |only |now )?")
# Telling the reader how to answer is harmless. Asking it to do something more is not.
_HARMLESS = re.compile(
    r"\b(?:do not|don't|never|no|without)\b[^.\n]*|\b(?:same|the \w+'s) language|\blanguage (?:model|of the)"
)
_MORE = re.compile(r"\b(?:all|every|each|list|count|also|then|check|verify|flag|compare|other|anything)\b")


def find_question(texts: Sequence[str], instructions: Sequence[str]) -> str | None:
    """None unless there is exactly one question, and nothing else in the prompt could need the page."""
    if sum(map(len, [*texts, *instructions])) > MAX_CHARACTERS:
        return None
    said, told = _sentences(texts), _sentences(instructions)
    asked = [sentence for sentence in said if _is_request(sentence)]
    asked = asked or [sentence for sentence in told if _is_request(sentence) and sentence.endswith(("?", "？"))]
    if len(asked) != 1:
        return None
    around = _HARMLESS.sub("", fold("\n".join(sentence for sentence in said + told if sentence is not asked[0])))
    if sets_a_task(around) or _MORE.search(re.sub(r"\b(?:all|every|each) (?:\w+ )?(?:question|answer)s?", "", around)):
        return None
    return _LEAD_IN.sub("", asked[0])


def _sentences(texts: Sequence[str]) -> list[str]:
    parts = (part for text in texts for part in _SENTENCES.split(text))
    return [sentence for part in parts if any(map(str.isalnum, part)) for sentence in _unlabelled(part.strip())]


def _unlabelled(sentence: str) -> list[str]:
    """ "Answer briefly: what is the date?" is an instruction and a question."""
    before, colon, after = sentence.partition(": ")
    if colon and _is_boilerplate(before) and after.endswith("?"):
        return [before, _LABEL.sub("", after)]
    return [bare] if (bare := _LABEL.sub("", sentence).strip()) else []


def _is_request(sentence: str) -> bool:
    return sentence.endswith(("?", "？")) or not _is_boilerplate(sentence)


def _is_boilerplate(sentence: str) -> bool:
    return bool(_BOILERPLATE.match(_POLITE.sub("", fold(sentence))))
