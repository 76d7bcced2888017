"""What counts as the same reply."""

import pytest

from qcuegraph.sidecar.replies import RelayedReply, ToolCall
from qcuegraph.sidecar.trial.agreement import compare


def of_texts(original, second):
    return compare(RelayedReply(original), RelayedReply(second))


@pytest.mark.parametrize(
    ("original", "second", "result"),
    [
        ("$963.60", " $963.60.\n", "same"),
        ("<think>It may be 5.</think>$963.60", "<think>Let me look.</think> $963.60", "same"),
        ("The balance is $963.60", "It comes to $963.60.", "same_numbers"),
        ("$963.60", "$968.60", "different"),
        ("$963.60", "$96.360", "different"),
        ("The loss is -$40", "The loss is $40", "different"),
        ("It was (40)", "It was 40", "different"),
        ("From 5 to 7", "From 7 to 5", "different"),
        ("Invoice AB12", "Invoice A812", "different"),
        ("Invoice O123", "Invoice Q123", "different"),
        ("Paid by John", "Paid by Joan", "different"),
        ("Acme, see note [1]", "Apex, see note [1]", "same_numbers"),
        ("Up .5%", "Up 5%", "different"),
        ("It is –120", "It is 120", "different"),
        ("It is -₹120", "It is ₹120", "different"),
        ("It is 120.00-", "It is 120.00", "different"),
        ("It is -$ 120", "It is $ 120", "different"),
        ("It is -**120**", "It is **120**", "different"),
        ("03-MAR-2021", "03-MAY-2021", "different"),
        ("Brian May", "Theresa May", "different"),
        ("$5 million", "$5 billion", "different"),
        ("3 March 2021", "3 May 2021", "different"),
        ("$963.60", "<think>It is $963.60", "different"),
        ("$963.60", "[" * 3000, "different"),
        ("$963.60", "", "different"),
    ],
)
def test_prose(original, second, result):
    assert of_texts(original, second).result == result


@pytest.mark.parametrize(
    "second",
    [
        '{ "rows": [{"sku": "A"}], "total": 12.50 }',
        '```json\n{"total": 12.5, "rows": [{"sku": "A"}]}\n```',
        '<json>{"total": 1.25e1, "rows": [{"sku": "A"}]}</json>',
        '```JSON\n{"total": 12.5, "rows": [{"sku": "A"}]}\n```',
        '\n  "total": 12.5,\n  "rows": [{"sku": "A"}]}',
    ],
)
def test_json_agrees_however_it_is_laid_out(second):
    comparison = of_texts('{"total": 12.5, "rows": [{"sku": "A"}]}', second)
    assert (comparison.result, comparison.same_fields) == ("same", ["/total", "/rows/0/sku"])


@pytest.mark.parametrize(
    ("original", "second", "different"),
    [
        ('{"a": 1, "b/c": "x"}', '{"a": 1, "b/c": "X"}', ["/b~1c"]),
        ('{"a": [1, 2]}', '{"a": [1]}', ["/a/1"]),
        ('{"a": []}', '{"a": [1]}', ["/a", "/a/0"]),
        ('{"a": 1, "b": null}', '{"a": 1}', ["/b"]),
        ('{"a": 1}', '{"a": true}', ["/a"]),
        ('{"a": 12345678901234567890.1}', '{"a": 12345678901234567890.2}', ["/a"]),
        ('{"a": 1}', "I cannot read it.", ["/a"]),
        ('{"a": 1} and {"payer": "Acme"}', '{"a": 1} and {"payer": "Apex"}', ["/block_2/payer"]),
        ('Items:\n[{"sku": "A"}] Anything else?', 'Items:\n[{"sku": "B"}] Anything else?', ["/0/sku"]),
        ('{"rows": ["A"], "payer": "Acme", "note": "cu', '{"rows": ["A"], "payer": "Apex", "note": "cu', []),
        ("[1, 2]", "[1, 3]", ["/1"]),
        ('The total is 5. {"page": 1}', 'The total is 6. {"page": 1}', []),
    ],
)
def test_json_differs_field_by_field(original, second, different):
    comparison = of_texts(original, second)
    assert (comparison.result, comparison.different_fields) == ("different", different)


def test_the_same_json_among_other_words_is_not_called_the_same():
    assert of_texts('REJECT. {"confidence": "high"}', 'APPROVE. {"confidence": "high"}').result == "same_fields"
    assert of_texts('Paid: {"id": 1} Unpaid:', 'Paid: Unpaid: {"id": 1}').result == "same_fields"


def test_calls_to_tools_are_compared_by_their_arguments():
    def calling(text, arguments, name="save"):
        return RelayedReply(text, [ToolCall(name, arguments)])

    original = calling("I will save invoice 7.", '{"total": 5, "payer": "Acme"}')
    for words, result in (original.text, "same"), ("Saving.", "same_fields"), ("I will save invoice 8.", "different"):
        assert compare(original, calling(words, '{"payer":"Acme","total":5}')).result == result
    assert compare(original, calling("", '{"total": 6, "payer": "Acme"}', "drop")).different_fields == [
        "/tool_calls/0/name",
        "/tool_calls/0/arguments/total",
    ]
    assert compare(calling("", "x = {}"), calling("", "y = {}")).result == "different"
