"""What the ranker needs of a page whatever the question, worked out once.

Arrays here and in `match_features` have m = n + 1 lines. The last is `no_line`: an empty line that stands for a
missing neighbour, and for the ranker's "none of these".
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain

import numpy as np

from qcuegraph.graph.boxes import Bools, Floats, Ints
from qcuegraph.graph.index import whole_stems
from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import DIRECTIONS, TO_ITSELF, Relation, to_nearest
from qcuegraph.graph.vocabulary import EMPTY_WORD
from qcuegraph.question.lexicon import DIMENSIONS, UNKNOWN_WORD, Lexicon
from qcuegraph.ranking import features
from qcuegraph.ranking.neighbourhoods import IN_CONTEXT, NEIGHBOURHOODS, Neighbourhoods, structure_around

MESSAGE_PATHS = [TO_ITSELF, *map(to_nearest, DIRECTIONS)]  # to the lines that the network hears from
MIN_TELLING_LETTERS = 4  # a shorter word, such as "of", counts for less in a line's meaning
SHORT_WORD_WEIGHT = 0.3
INITIALS_LETTERS = range(2, 6)
MAX_SUMMED_AT_ONCE = 1 << 20  # words times dimensions

# Above which two spellings are one word: where the lexicon has both, and where it lacks one, which may be a misreading.
EXACT_STRENGTH, MIN_SPELLING_STRENGTH = 0.99, 0.7

_ABBREVIATION = re.compile(r"\b[A-Z](?:[.&]?[A-Z]){1,4}\b")
_TINY = 1e-6  # in place of zero, in a division


@dataclass(frozen=True, slots=True)
class LineWords:
    """Each line's words, as ids in the page's vocabulary. Every line has at least one."""

    ids: Ints  # all lines' words, end to end
    starts: Ints  # (m,) where each line starts in `ids`
    first_and_last: Ints  # (2, m)
    one_over_count: Floats  # (m,)


@dataclass(frozen=True, slots=True)
class WordMeanings:
    """The vectors of a page's words. Its numbers, which are most of a table's words, share one of zeros."""

    vectors: Floats  # (dimensions, vectors): the zeros, the words', and then the compounds' parts'
    columns: Ints  # (3, words in the vocabulary) in `vectors`: each word's own, then those of its two parts

    def cosines(self, term_vectors: Floats) -> Floats:
        """(terms, words in the vocabulary). A compound is as like a term as either of its parts is."""
        return np.asarray(np.maximum.reduce((term_vectors @ self.vectors).take(self.columns, axis=1), axis=1))


@dataclass(frozen=True, slots=True)
class PreparedPage:
    """A page in the form that `match` and the network take."""

    traits: Floats  # (m, traits)
    likeness_to_names: Floats  # (m, KINDS_OF_NAME)
    is_part_of: Bools  # (m, PARTS)
    has_unknown_word: Bools  # (m,)
    kinds: Ints  # (m,) bit sets of Kind
    kinds_in_context: Ints  # (m,) the same, of each line with its row or block, headers, section and heading
    neighbourhoods: Neighbourhoods
    message_senders: Ints  # (m, MESSAGE_PATHS) line ids
    labels: Ints  # (LABELS, m) line ids
    line_words: LineWords
    line_vectors: Floats  # (2 * m, dimensions) of each line, then of the lines that label it
    word_meanings: WordMeanings
    word_counts: Floats  # (words in the vocabulary,) how often each is on the page
    least_strengths: Floats  # (2, words in the vocabulary) to match a term that the lexicon has, then one that it lacks
    words_by_stem: dict[str, list[int]]
    abbreviations: list[tuple[str, int]]  # the words in capitals that may be initials, each with its id
    initials: str  # of the words of each line, with a space between lines
    words_of_initials: list[int]  # for each of those letters, its word's id

    @property
    def line_features(self) -> Floats:
        """(m, LINE_FEATURES). They are not kept, since they would be a third of the page's memory."""
        return self.features_of(np.arange(len(self.kinds)))

    def features_of(self, lines: Ints) -> Floats:
        """(lines, LINE_FEATURES)."""
        line_count, kind_bits = len(self.kinds), np.arange(len(Kind))
        out = np.zeros((len(lines), len(features.LINE_FEATURES)), np.float32)
        out[:, features.TRAITS] = self.traits[lines]
        out[:, features.KINDS] = (self.kinds[lines, None] >> kind_bits) & 1
        out[:, features.KINDS_AROUND] = (self.kinds_in_context[lines, None] >> kind_bits) & 1
        out[:, features.LIKE_A_NAME] = self.likeness_to_names[lines]
        out[:, features.PART_OF] = self.is_part_of[lines]
        out[:, features.LINE_MEANING] = self.line_vectors[lines]
        out[:, features.LABEL_MEANING] = self.line_vectors[line_count + lines]
        out[:, features.HAS_UNKNOWN_WORD] = self.has_unknown_word[lines]
        out[:, features.IS_NO_LINE] = lines == line_count - 1
        return out


def prepare(page: Page, lexicon: Lexicon) -> PreparedPage:
    """Works out a page's line features, its word vectors and its neighbourhoods."""
    words = page.vocabulary.words
    line_words, structure = _line_words(page), structure_around(page)
    word_vectors = lexicon.vectors(words)
    word_weights = np.array(
        [1 if len(word) >= MIN_TELLING_LETTERS else SHORT_WORD_WEIGHT for word in words], np.float32
    )
    line_vectors = _unit(_sum_in_each_line(word_vectors * word_weights[:, None], line_words))
    labels = _labels(page, structure)
    label_vectors = _unit(line_vectors[labels[:-1]].sum(axis=0))
    is_unknown = (np.array(lexicon.rows(words)) == UNKNOWN_WORD) & np.array(list(map(str.isalpha, words)))
    kinds, neighbourhoods = np.append(page.kinds, 0), Neighbourhoods(page.relations, structure)
    kinds_in_context = neighbourhoods.unite(kinds)[NEIGHBOURHOODS.index(IN_CONTEXT)].copy()

    words_by_stem: dict[str, list[int]] = {}
    for word_id, stem in enumerate(whole_stems(words)):
        words_by_stem.setdefault(stem, []).append(word_id)
    in_capitals = {re.sub("[.&]", "", found).lower() for found in _ABBREVIATION.findall(" ".join(page.texts))}
    words_of_initials = _words_with_initials(line_words, words)
    return PreparedPage(
        traits=np.vstack([page.traits, np.zeros(page.traits.shape[1], page.traits.dtype)]),
        likeness_to_names=_highest_in_each_line(word_vectors @ lexicon.prototypes.T, line_words),
        is_part_of=_parts(page),
        has_unknown_word=_highest_in_each_line(is_unknown, line_words),
        kinds=kinds,
        kinds_in_context=kinds_in_context,
        neighbourhoods=neighbourhoods,
        message_senders=page.relations.follow(MESSAGE_PATHS).T.copy(),
        labels=labels,
        line_words=line_words,
        line_vectors=np.vstack([line_vectors, label_vectors]),
        word_meanings=_word_meanings(words, word_vectors, lexicon),
        word_counts=np.bincount(page.word_ids, minlength=len(words)).astype(np.float32),
        least_strengths=np.where([is_unknown, np.ones_like(is_unknown)], MIN_SPELLING_STRENGTH, EXACT_STRENGTH),
        words_by_stem=words_by_stem,
        abbreviations=[(word, word_id) for word_id, word in enumerate(words) if word in in_capitals],
        initials="".join(words[word_id][:1] or " " for word_id in words_of_initials),
        words_of_initials=words_of_initials,
    )


def _line_words(page: Page) -> LineWords:
    ids = np.append(page.word_ids, np.intp(EMPTY_WORD))
    starts = np.append(page.word_starts, np.intp(len(page.word_ids)))
    counts = np.diff(starts, append=len(ids))
    return LineWords(ids, starts, np.stack([ids[starts], ids[starts + counts - 1]]), (1 / counts).astype(np.float32))


def _word_meanings(words: list[str], word_vectors: Floats, lexicon: Lexicon) -> WordMeanings:
    has_vector = np.array([not word[:1].isdigit() for word in words])
    parts = {word_id: found for word_id, word in enumerate(words) if (found := lexicon.parts(word))}
    own_vectors = np.vstack([np.zeros(DIMENSIONS, np.float32), word_vectors[has_vector]])
    part_vectors = lexicon.vectors([part for found in parts.values() for part in found])

    own_columns = np.where(has_vector, has_vector.cumsum(), 0)
    columns = np.stack([own_columns, own_columns, own_columns])  # a word that is no compound stands in for its parts
    columns[1:, list(parts)] = len(own_vectors) + np.arange(len(part_vectors)).reshape(-1, 2).T
    return WordMeanings(np.vstack([own_vectors, part_vectors]).T.copy(), columns)


def _words_with_initials(line_words: LineWords, words: list[str]) -> list[int]:
    """The ids of the page's words in order, with the empty word between lines. Then again without "of" and its like."""
    word_ids = np.insert(line_words.ids, line_words.starts, EMPTY_WORD).tolist()
    return word_ids + [word_id for word_id in word_ids if words[word_id] not in ("of", "and", "the", "s")]


def _labels(page: Page, structure: dict[int, list[list[int]]]) -> Ints:
    """(LABELS, m) the lines that say what each is. Outside a table, neighbours stand in for headers."""
    no_line = page.relations.no_line
    labels = np.full((len(features.LABELS), no_line + 1), no_line)
    labels[1:3, :no_line] = [page.relations.nearest_of_all(relation) for relation in (Relation.LEFT, Relation.ABOVE)]
    for node, (_, row_or_block, headers, section, heading) in structure.items():
        labels[0, node] = row_or_block[0] if row_or_block[0] != node else no_line
        labels[3, node] = (section or heading or [no_line])[-1]
        if node in page.row_of:
            worded = [
                line for line in row_or_block[1:3] if line != node and not page.kinds.item(line) & bits(Kind.NUMERIC)
            ]
            labels[1:3, node] = (worded or [no_line])[0], (headers or [no_line])[-1]
    return labels


def _parts(page: Page) -> Bools:
    nodes_by_part: dict[str, list[int]] = defaultdict(list)
    for block in page.structure.blocks:
        nodes_by_part[block.kind] += block.nodes
        nodes_by_part["start of a block"].append(block.nodes[0])
    for table in page.structure.tables:
        for first_cell, *other_cells in (row.cells for row in table.rows):
            nodes_by_part["first column"] += first_cell
            nodes_by_part["other column"] += chain.from_iterable(other_cells)
    is_part_of = np.zeros((len(page) + 1, len(features.PARTS)), bool)
    for part, nodes in nodes_by_part.items():
        is_part_of[nodes, features.PARTS.index(part)] = True
    return is_part_of


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), _TINY))


def _sum_in_each_line(vectors: Floats, line_words: LineWords) -> Floats:
    """On a page of very many words it goes a few dimensions at a time, since all at once would take much memory."""
    step = max(1, MAX_SUMMED_AT_ONCE // len(line_words.ids))
    parts = (vectors[:, start : start + step].take(line_words.ids, axis=0) for start in range(0, DIMENSIONS, step))
    return np.hstack([np.add.reduceat(part, line_words.starts) for part in parts])


def _highest_in_each_line(by_word: np.ndarray, line_words: LineWords) -> np.ndarray:
    return np.maximum.reduceat(by_word[line_words.ids], line_words.starts)
