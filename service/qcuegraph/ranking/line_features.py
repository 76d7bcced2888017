"""What the ranker needs of a page whatever the question, worked out once.

Arrays here and in `match_features` have m = n + 1 lines. The last is `no_line`: an empty line that stands for a
missing neighbour, and for the ranker's "none of these".
"""

from dataclasses import dataclass

import numpy as np

from qcuegraph.graph.boxes import Floats, Ints
from qcuegraph.graph.kinds import Kind
from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import DIRECTIONS, TO_ITSELF, to_nearest
from qcuegraph.graph.vocabulary import EMPTY_WORD
from qcuegraph.question.word_lists import STOP_WORDS
from qcuegraph.ranking import features
from qcuegraph.ranking.lexicon import UNKNOWN_WORD, Lexicon
from qcuegraph.ranking.neighbourhoods import Neighbourhoods

MESSAGE_PATHS = [TO_ITSELF, *map(to_nearest, DIRECTIONS)]  # to the lines that the network hears from
_TINY = 1e-6  # in place of zero, in a division


@dataclass(frozen=True, slots=True)
class LineWords:
    """Each line's words, without stop words, as ids in the page's vocabulary. Every line has at least one."""

    ids: Ints  # all lines' words, end to end
    starts: Ints  # (m,) where each line starts in `ids`
    first_and_last: Ints  # (2, m)
    one_over_count: Floats  # (m,)


@dataclass(frozen=True, slots=True)
class PreparedPage:
    """A page in the form that `match` and the network take."""

    line_features: Floats  # (m, LINE_FEATURES)
    kinds: Ints  # (m,) bit sets of Kind
    neighbourhoods: Neighbourhoods
    message_senders: Ints  # (m, MESSAGE_PATHS) line ids
    line_words: LineWords
    line_vectors: Floats  # (m, dimensions)
    word_vectors: Floats  # (dimensions, words in the vocabulary)
    word_counts: Floats  # (words in the vocabulary,) how often each is on the page


def prepare(page: Page, lexicon: Lexicon) -> PreparedPage:
    """Works out a page's line features, its word vectors and its neighbourhoods."""
    words, no_line = page.vocabulary.words, page.relations.no_line
    line_words = _line_words(page)
    rows = lexicon.rows(words)
    word_vectors = lexicon.vectors(rows)
    line_vectors = np.add.reduceat(word_vectors[line_words.ids], line_words.starts)
    line_vectors /= np.maximum(np.linalg.norm(line_vectors, axis=1, keepdims=True), _TINY)
    is_unknown = np.array([row == UNKNOWN_WORD and word.isalpha() for row, word in zip(rows, words, strict=True)])
    kinds = np.append(page.kinds, 0)

    out = np.zeros((len(page) + 1, len(features.LINE_FEATURES)), np.float32)
    out[:no_line, features.TRAITS] = page.traits
    out[:, features.KINDS] = (kinds[:, None] >> np.arange(len(Kind))) & 1
    out[:, features.LIKE_A_NAME] = _highest_in_each_line(word_vectors @ lexicon.prototypes.T, line_words)
    out[:, features.HAS_UNKNOWN_WORD] = _highest_in_each_line(is_unknown, line_words)
    out[no_line, features.IS_NO_LINE] = 1
    return PreparedPage(
        line_features=out,
        kinds=kinds,
        neighbourhoods=Neighbourhoods(page.relations),
        message_senders=page.relations.follow(MESSAGE_PATHS).T.copy(),
        line_words=line_words,
        line_vectors=line_vectors,
        word_vectors=np.ascontiguousarray(word_vectors.T),
        word_counts=np.bincount(page.word_ids, minlength=len(words)).astype(np.float32),
    )


def _line_words(page: Page) -> LineWords:
    all_ids, all_starts = np.append(page.word_ids, EMPTY_WORD), np.append(page.word_starts, len(page.word_ids))
    is_kept = np.array([word not in STOP_WORDS for word in page.vocabulary.words])[all_ids]
    has_only_stop_words = np.add.reduceat(is_kept, all_starts) == 0
    is_kept[all_starts[has_only_stop_words]] = True  # such a line keeps its first

    ids = all_ids[is_kept].astype(np.intp)
    counts = np.add.reduceat(is_kept, all_starts)
    starts = np.cumsum(counts) - counts
    return LineWords(ids, starts, np.stack([ids[starts], ids[starts + counts - 1]]), (1 / counts).astype(np.float32))


def _highest_in_each_line(by_word: np.ndarray, line_words: LineWords) -> np.ndarray:
    return np.maximum.reduceat(by_word[line_words.ids], line_words.starts)
