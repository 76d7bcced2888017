import pytest

from qcuegraph.graph.kinds import kinds_of
from qcuegraph.question.cues import expectation_of
from tests.support.observing import understand

VALUES = {
    "Which day is it?": "14/03/2026",
    "What did it cost?": "$742.10",
    "What is the phone?": "(217) 555-0142",
    "What is the website?": "www.example.org",
    "What percentage?": "8 %",
    "How long?": "thirty days",
    "Who is it?": "Dr. Sample",
    "Which firm?": "Example Joinery Ltd",
    "Which street?": "14 Sample Street",
}
KEYS = {
    "Which day is it?": "Dated",
    "What is the deadline?": "Pay by",
    "What do I owe?": "Grand total",
    "What is the GST?": "VAT",
    "What is the phone?": "Tel.",
    "What is the facsimile?": "Fax",
    "Who sent it?": "From:",
    "Who is the recipient?": "Attn",
    "What is the topic?": "Re:",
}


@pytest.mark.parametrize("question", VALUES)
def test_a_question_expects_its_own_kind_of_value_and_no_other(question):
    expected = expectation_of(understand(question).whole.cues).value_kinds
    assert [value for value in VALUES.values() if kinds_of(value) & expected] == [VALUES[question]]


@pytest.mark.parametrize("question", KEYS)
def test_a_question_expects_its_own_kind_of_key_and_no_other(question):
    expected = expectation_of(understand(question).whole.cues).key_kinds
    assert [key for key in KEYS.values() if kinds_of(key) & expected] == [KEYS[question]]
