from hypothesis import example, given
from hypothesis import strategies as st

from qcuegraph.graph.text import words

PARTS = [*'("$).,;:%&q1054sS', "percentage", "ies", "Costs", ",000", ",12", ".5"]


@given(st.lists(st.sampled_from(PARTS), max_size=6).map("".join))
@example("($1,200.5)")
@example("1,20")
@example("Percentage:")
def test_a_word_gives_the_same_alone_as_in_a_line(word):
    assert ["net", *words(word)] == words(f"Net {word}")
