from qcuegraph.cli.output import describe_answer
from qcuegraph.schemas import Answer
from tests.support.observing import observe
from tests.support.pages import NOTE


def test_an_answer_from_only_some_pages_is_printed_with_its_note_and_those_pages():
    note = "This answer is from `pages_shown` alone, not from all 40 pages."
    answer = Answer(answer="Three", note=note, pages_shown=[2, 7], observation=observe(NOTE, "How many are there?"))
    assert describe_answer(answer).splitlines()[:3] == ["Three", f"  {note}", "  pages shown: 2, 7"]
