"""Finds the questions in a prompt that an application wrote for its reader."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from qcuegraph.graph.text import fold
from qcuegraph.question.intent import sets_a_task
from qcuegraph.question.patterns import any_of

MAX_CHARACTERS = 8000  # a longer prompt is not read

_QUESTION_MARKS = ("?", "？")
_SENTENCE_BREAK = re.compile(r"\n+|(?<=[?？。!])\s*|(?<=[a-z]{3}[.])\s+(?=[A-Z])")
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
_FURTHER_DEMAND = re.compile(r"\b(?:all|every|each|list|count|also|then|check|verify|flag|compare|other|anything)\b")
_ANY_QUESTION = re.compile(r"\b(?:all|every|each) (?:\w+ )?(?:question|answer)s?")  # "Answer every question briefly"


@dataclass(frozen=True)
class Prompt:
    """A prompt without its boilerplate, such as "You are a helpful assistant" and "Answer with one word"."""

    questions: list[str]  # each sentence that asks or orders something
    asks_for_more: bool  # whether the other sentences could need more of the page, as "Flag any forgery" does


def read_prompt(user_texts: Sequence[str], instructions: Sequence[str]) -> Prompt:
    """The questions are the user's. Where the user asks nothing, they are sought in the instructions."""
    if sum(map(len, [*user_texts, *instructions])) > MAX_CHARACTERS:
        return Prompt([], asks_for_more=True)
    from_user, from_instructions = _sentences(user_texts), _sentences(instructions)
    questions = list(filter(_is_request, from_user))
    if questions:
        others = [sentence for sentence in from_user if not _is_request(sentence)] + from_instructions
    else:
        questions = list(filter(_is_question, from_instructions))
        others = from_user + [sentence for sentence in from_instructions if not _is_question(sentence)]
    return Prompt([_LEAD_IN.sub("", question) for question in questions], _asks_for_more(others))


def _asks_for_more(sentences: list[str]) -> bool:
    text = _HARMLESS.sub("", fold("\n".join(sentences)))
    return sets_a_task(text) or bool(_FURTHER_DEMAND.search(_ANY_QUESTION.sub("", text)))


def _sentences(texts: Sequence[str]) -> list[str]:
    sentences = []
    for text in texts:
        for part in _SENTENCE_BREAK.split(text):
            if any(map(str.isalnum, part)):
                sentences += _without_label(part.strip())
    return sentences


def _without_label(sentence: str) -> list[str]:
    """Drops a label such as "Question:". "Answer briefly: what is the date?" gives an instruction and a question."""
    before, colon, after = sentence.partition(": ")
    if colon and _is_boilerplate(before) and after.endswith("?"):
        return [before, _LABEL.sub("", after)]
    bare = _LABEL.sub("", sentence).strip()
    return [bare] if bare else []


def _is_question(sentence: str) -> bool:
    return sentence.endswith(_QUESTION_MARKS)


def _is_request(sentence: str) -> bool:
    return _is_question(sentence) or not _is_boilerplate(sentence)


def _is_boilerplate(sentence: str) -> bool:
    return bool(_BOILERPLATE.match(_POLITE.sub("", fold(sentence))))
