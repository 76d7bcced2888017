"""Recognises tools, output schemas and models that need the original image, whatever the messages say.

Names are written here as their words, so "is_rotated" and "isRotated" are both "is rotated".
"""

import re
from collections.abc import Iterator

from qcuegraph.question.appearance import Need, NeedClassifier, foremost
from qcuegraph.question.character_runs import words_of

JSON_TYPES = frozenset("object array string number integer boolean null function".split())
SCHEMA_KEYWORDS = frozenset(
    """
    type name title description properties required items enum const default format strict schema parameters function
    input_schema json_schema additionalProperties anyOf oneOf allOf $ref $defs minimum maximum minItems maxItems
    """.split()
)

# Fields that give a position when one object has them all, alone or as in "start_x" and "x_offset".
FIELDS_OF_A_POSITION = tuple(
    frozenset(group.split())
    for group in ("x y", "x0 y0", "x1 y1", "cx cy", "left top", "top bottom right", "l t r b", "top width height")
)

_FIELDS: dict[Need, str] = {
    "coordinates": "coordinate, coord, rect, rectangle, bounds, quad, poly, vertices, crop box, corners, centroid",
    "page_look": "rotation, rotation degrees, is rotated, skew, is skewed, orientation, alignment, font, sharpness, "
    "is rotation valid, is authentic, is genuine, is fake, is edited, is altered, is readable, is legible",
}
FIELD_NEEDS = {name: need for need, names in _FIELDS.items() for name in names.split(", ")}

# A tool drives a screen if it has one of these names, or one of these words in a name that is not a report's.
SCREEN_TOOL_NAMES = frozenset("computer, browser, type text, press key, key press, press button, open app".split(", "))
SCREEN_TOOL_WORDS = frozenset(
    "click tap swipe scroll drag hover mouse keypress hotkey screenshot browser playwright puppeteer gui".split()
)
REPORT_TOOL_WORDS = frozenset("rate rates report stats metrics count analytics parse extract".split())

# So does a tool that offers a choice among these actions, unless "tap" and "swipe" are what one does with a card.
SCREEN_ACTIONS = frozenset("click tap swipe scroll drag hover keypress hotkey screenshot navigate".split())
WAYS_TO_PAY = frozenset("cash card chip contactless".split())

# Sought in a model's name, in lower case.
MODELS: dict[Need, re.Pattern[str]] = {
    "screen_control": re.compile(r"computer-use|ui-?tars|gui-|holo[0-9]|opencua"),
    "coordinates": re.compile(r"chandra|dots[._-]?ocr|docling|mineru|dolphin|florence|molmo"),
    "page_look": re.compile(r"-image\b"),
}


def need_of_model(name: str) -> Need | None:
    """Some models reply with boxes, clicks or an edited image whatever they are asked."""
    return next((need for need, models in MODELS.items() if models.search(name.lower())), None)


def need_of_definition(definition: object, classifier: NeedClassifier) -> Need | None:
    """Why a request's tools or its output schema need the original image, or None.

    A name counts for more than a word in a sentence does: a tool named "click" drives a screen.
    """
    needs: set[Need | None] = set()
    wording: list[str] = []
    for value in _values_inside(definition):
        if isinstance(value, str) and value not in JSON_TYPES:
            wording.append(value)
        elif isinstance(value, dict):
            field_names = _field_names(value)
            wording.extend(field_names)
            needs.add(_need_of_fields(field_names))
            if _is_screen_tool(value):
                needs.add("screen_control")
    needs.add(classifier.need_of("\n".join(wording)))
    return foremost(needs)


def _values_inside(definition: object) -> Iterator[object]:
    """Every value at every depth, in the order written."""
    waiting = [definition]
    while waiting:
        value = waiting.pop()
        yield value
        if isinstance(value, dict):
            waiting.extend(reversed(value.values()))
        elif isinstance(value, list):
            waiting.extend(reversed(value))


def _field_names(json_object: dict[str, object]) -> list[str]:
    """The names that one JSON object declares, without the keywords of JSON Schema."""
    properties = json_object.get("properties")
    if isinstance(properties, dict):
        return list(properties)
    return [key for key in json_object if key not in SCHEMA_KEYWORDS]


def _need_of_fields(field_names: list[str]) -> Need | None:
    """Fields of one object are judged together: "width" and "height" may be a parcel's, but not beside "top"."""
    names = [words_of(name) for name in field_names]
    first_and_last_words = {word for name in names for word in name[:1] + name[-1:]}
    if any(group <= first_and_last_words for group in FIELDS_OF_A_POSITION):
        return "coordinates"
    return foremost(FIELD_NEEDS.get(" ".join(name)) for name in names)


def _is_screen_tool(json_object: dict[str, object]) -> bool:
    """By the tool's name, by its type where the vendor defines it, or by the actions that it offers."""
    for key in ("name", "type", "server_label"):
        name = json_object.get(key)
        if isinstance(name, str) and name not in JSON_TYPES and _names_screen_action(name):
            return True
    choices = json_object.get("enum")
    if not isinstance(choices, list):
        return False
    words = set(words_of(" ".join(choice for choice in choices if isinstance(choice, str))))
    # One action proves nothing, since "click" is also an event in an advertising report.
    return len(words & SCREEN_ACTIONS) >= 2 and words.isdisjoint(WAYS_TO_PAY)


def _names_screen_action(name: str) -> bool:
    words = words_of(name)
    if " ".join(words) in SCREEN_TOOL_NAMES:
        return True
    return not SCREEN_TOOL_WORDS.isdisjoint(words) and REPORT_TOOL_WORDS.isdisjoint(words)
