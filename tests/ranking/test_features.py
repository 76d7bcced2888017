import shutil

import numpy as np
import pytest
import safetensors.numpy

from qcuegraph.errors import BadSetting
from qcuegraph.evaluation.train import as_arrays
from qcuegraph.pipeline.weights import LEXICON_FILE, RANKER_FILE, SHIPPED_FOLDER, load_ranker
from qcuegraph.ranking import features
from tests.support.observing import understand
from tests.support.pages import NOTE, TABLE, graph_of


def features_of(ranker, lines, question, text):
    """Every feature of one line, by name."""
    page = graph_of(lines)
    ranking, node = ranker.rank(page, understand(question).whole), page.texts.index(text)
    matches = ranking.matches
    values = [*ranking.prepared.line_features[node], *matches.match_features[:, node], *matches.question_features]
    return dict(zip(features.FEATURE_NAMES, values, strict=True))


def test_no_two_features_have_one_name():
    assert len(set(features.FEATURE_NAMES)) == len(features.FEATURE_NAMES)


def test_a_cells_row_and_column_say_the_question_between_them(ranker):
    found = features_of(ranker, TABLE, "What is the revenue of West?", "2,980")
    said = {
        where: found[f"share of the question said in: {where}"]
        for where in ("itself", "row before", "row after", "column headers", "row before + column headers")
    }
    assert list(said.values()) == pytest.approx([0, 0.5, 0, 0.5, 1], abs=0.15)


@pytest.mark.parametrize(
    ("printed", "asked", "said", "meant"),
    [
        ("Supplier", "vendor", 1, 1),
        ("Lieferant", "vendor", 1, 1),
        ("Repurchased", "repurchase", 1, 1),
        ("Purchase order", "PO", 1, 1),
        ("P.O.", "purchase order", 1, 1),
        ("Rechnungsnummer", "invoice number", 1, 1),
        ("Invoice no", "Rechnungsnummer", 1, 1),
        ("Loans", "debt", 0, 1),
        ("Employee", "employer", 0, 1),
        ("Phone", "fax", 0, 0),
    ],
)
def test_a_word_says_a_term_or_only_means_it(ranker, printed, asked, said, meant):
    found = features_of(ranker, [(printed, 60, 60), ("48213", 500, 60)], f"What is the {asked}?", "48213")
    shares = [found[f"share of the question {how} in: left"] for how in ("said", "said or meant")]
    assert shares == pytest.approx([said, meant])


def test_a_date_beside_its_key_is_what_a_question_about_a_date_expects(ranker):
    date, balance = (features_of(ranker, NOTE, "When was it?", text) for text in ("14 March 2026", "$742.10"))
    for name in "kind: DATE", "is of the kind asked for", "a key of the kind asked for is in: row before":
        assert (date[name], balance[name]) == (1, 0), name
    assert (date["cue: DATE"], date["cue: MONEY"], balance["kind: MONEY"], balance["kind: PHONE"]) == (1, 0, 1, 0)


def test_the_first_and_the_last_value_of_the_kind_asked_for_stand_out(ranker):
    lines = [("3 May 2026", 60, 60), ("9 June 2026", 60, 400)]
    first, last = (features_of(ranker, lines, "When was it?", text) for text, _, _ in lines)
    names = "nearness to the first line of that kind", "nearness to the last line of that kind"
    assert [[line[name] for name in names] for line in (first, last)] == [[1, 0.5], [0.5, 1]]


@pytest.mark.parametrize(
    ("trait", "high", "low"),
    [
        ("right edge", "Goods remain our property until paid for.", "Balance due"),
        ("left edge", "$742.10", "Goods remain our property until paid for."),
        ("nearness to the first line", "Harbour Supply Company", "Balance due"),
        ("nearness to the last line", "Balance due", "Harbour Supply Company"),
        ("closeness to the left", "$742.10", "Balance due"),
        ("closeness to the right", "Balance due", "$742.10"),
        ("share of digits", "$742.10", "Balance due"),
        ("share of capitals", "HS-48213", "Balance due"),
        ("amount over the largest", "$742.10", "HS-48213"),
    ],
)
def test_a_trait_is_what_its_name_says(ranker, trait, high, low):
    more, less = (features_of(ranker, NOTE, "What?", text)[f"trait: {trait}"] for text in (high, low))
    assert more > less + 0.1


def test_words_in_the_questions_order_count_as_a_phrase(ranker):
    lines = [("Net income", 60, 60), ("Income net", 60, 400)]
    phrase, scrambled = (features_of(ranker, lines, "What is net income?", text) for text, _, _ in lines)
    assert (
        phrase["wording: matches in the question's order"] > scrambled["wording: matches in the question's order"] == 0
    )
    assert phrase["all of the line's words match"] == scrambled["all of the line's words match"] == 1


def test_a_word_that_pages_often_leave_out_weighs_less_than_the_subject(ranker):
    lines = [("Amount", 60, 60), ("Freight", 60, 400)]
    assert (
        features_of(ranker, lines, "What is the freight amount?", "Amount")["share of the question said in: itself"]
        < 0.5
    )


def test_of_many_terms_the_most_telling_are_kept(ranker):
    common = "alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima"
    lines = [*((common, 60, 100 * row) for row in range(6)), ("4471", 60, 1500)]
    assert features_of(ranker, lines, f"What is {common} 4471?", "4471")["all of the line's words match"] == 1


def with_shipped_parser(folder):
    shutil.copytree((SHIPPED_FOLDER / LEXICON_FILE).parent, (folder / LEXICON_FILE).parent)
    (folder / RANKER_FILE).parent.mkdir()


def with_names(arrays, names):
    return arrays | {features.NAMES_KEY: np.frombuffer("\n".join(names).encode(), np.uint8)}


OTHER_NAMES = {
    "reordered": [features.FEATURE_NAMES[1], features.FEATURE_NAMES[0], *features.FEATURE_NAMES[2:]],
    "one fewer": features.FEATURE_NAMES[:-1],
}


@pytest.mark.parametrize("change", OTHER_NAMES)
def test_a_ranker_fitted_for_other_features_is_refused(tmp_path, change):
    with_shipped_parser(tmp_path)
    weights = safetensors.numpy.load_file(SHIPPED_FOLDER / RANKER_FILE)
    safetensors.numpy.save_file(with_names(weights, OTHER_NAMES[change]), tmp_path / RANKER_FILE)
    with pytest.raises(BadSetting, match="python -m training"):
        load_ranker(folder=tmp_path)


@pytest.mark.parametrize("change", OTHER_NAMES)
def test_a_scorer_fitted_for_other_features_is_refused(tmp_path, change):
    path, trees = tmp_path / "scorer.safetensors", as_arrays([{"leaf_value": 0.5}])
    safetensors.numpy.save_file(trees, path)
    load_ranker(path)
    safetensors.numpy.save_file(with_names(trees, OTHER_NAMES[change]), path)
    with pytest.raises(BadSetting, match=r"QCUEGRAPH_SCORER_PATH.*out of date.*`qcuegraph train`"):
        load_ranker(path)


def test_a_ranker_that_does_not_name_its_features_is_refused(tmp_path):
    with_shipped_parser(tmp_path)
    safetensors.numpy.save_file({"fixed": np.zeros(3)}, tmp_path / RANKER_FILE)
    with pytest.raises(BadSetting, match="python -m training"):
        load_ranker(folder=tmp_path)


def test_a_file_that_is_no_scorer_is_refused(tmp_path):
    (path := tmp_path / "scorer.safetensors").write_text("words")
    with pytest.raises(BadSetting, match="not a scorer"):
        load_ranker(path)
