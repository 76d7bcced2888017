"""Finds the token rule that explains what a reader charged for blank images of several sizes, the *probes*."""

import math
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from itertools import product
from typing import Any, Final

import numpy as np

from qcuegraph.views.profiles import Profile
from qcuegraph.views.sizing import MIN_TILE_PX
from qcuegraph.views.token_rules import NO_LIMIT, Size, TokenRule

Costs = Mapping[Size, int]  # the tokens that a reader charged for an image of each size

# Few sides are a multiple of any cell, so that the rounding shows. Small probes show a floor, thin ones a cap on the
# long side, and the last, a letter page at 200 dpi, a cap on cells.
PROBE_SIZES: tuple[Size, ...] = (
    (500, 470), (64, 40), (150, 120), (250, 190), (330, 300), (440, 230), (380, 370), (530, 300),
    (700, 430), (1400, 270), (650, 770), (2800, 200), (1010, 880), (1150, 1060), (900, 1500), (1700, 2200),
)  # fmt: skip
MIN_PROBES = 10  # with fewer answered, a wrong rule could fit

# How far a reader's count may be from a rule's.
WRAPPER_TOKENS = 8  # that mark where an image starts and ends
TILE_WRAPPER_TOKENS = 3  # and where each tile does. A fitted rule has these in its price
RESIZING_ERROR = 0.03  # of the count of patches. Readers round the sides of a resized image in many ways

# The family of rules that is searched when no profile fits.
# Sizes in use come first, since the probes cannot tell a tile from one a few pixels larger.
CELL_SIZES_PX = (
    *range(8, 65), 512, 448, 384, 336, 224, 256, 364, 378, 392, 490, 560, 576, 640, 768, 896, 980, 1024,
    80, 96, 100, 112, 128, 160, 192, 200, 300, 320, 400, 500,
)  # fmt: skip
ROUNDINGS: Final = ("up", "nearest")
TILE_LIMITS = range(1, 64)
PATCH_LIMITS = (*TILE_LIMITS, *range(64, 1024, 32), *range(1024, 5120, 128), *range(100, 5000, 100))
SIDE_LIMITS_PX = (1536, 1024, 2048, 768, 336, 1540, *range(224, 2800, 32), *range(300, 2800, 100))
FLAT_CELL_PX = 4096  # a flat rate has no cells, so any image is one
PRICE_ERROR_TOKENS = 1.5  # within which a rule counts as exact for a probe
STARTING_RULES = 12  # of the family's, for which floors and caps are sought
MAX_LIMIT_CHANGES = 5


def fit_rule(costs: Costs, known: TokenRule | None, others: Sequence[TokenRule]) -> TokenRule | None:
    """The rule that explains every cost, or None. `known` is the one that the model's name stands for."""
    if len(costs) < MIN_PROBES or max(costs.values()) <= WRAPPER_TOKENS:
        return None
    if known and _fits(known, costs, TILE_WRAPPER_TOKENS):
        return known
    if max(costs.values()) - min(costs.values()) <= WRAPPER_TOKENS:
        # Another model's flat rule would bring its way of resizing along, of which the costs say nothing.
        return TokenRule(cell_px=FLAT_CELL_PX, cell_tokens=0, base_tokens=max(costs.values()))

    others = [rule for rule in others if not rule.is_flat_rate]
    if fitting := [rule for rule in others if _fits(rule, costs, TILE_WRAPPER_TOKENS)]:
        return min(fitting, key=lambda rule: _misfit(rule, costs))
    return _search(costs, _starting_rules(costs, known, others))


def with_rule(known: Profile | None, rule: TokenRule) -> Profile:
    """What was known of the reader, if anything, under this token rule."""
    return replace(known, **_rule_fields(rule)) if known else Profile(name="", **_rule_fields(rule))


def _fits(rule: TokenRule, costs: Costs, tile_wrapper_tokens: int = 0) -> bool:
    """Whether the rule gives every cost, but for wrapper tokens and rounding."""

    def explains(size: Size, cost: int) -> bool:
        columns, rows, scale = rule.grid(*size)
        excess = cost - rule.tokens(*size)
        if rule.cell_px >= MIN_TILE_PX:
            return -WRAPPER_TOKENS <= excess <= WRAPPER_TOKENS + tile_wrapper_tokens * columns * rows
        return abs(excess) <= WRAPPER_TOKENS + (RESIZING_ERROR * cost if scale != 1 else 0)

    return all(explains(size, cost) for size, cost in costs.items())


def _rule_fields(rule: TokenRule) -> dict[str, Any]:
    """The fields that make up a rule. Of a profile, its other fields are left out."""
    return {field.name: getattr(rule, field.name) for field in fields(TokenRule)}


def _misfit(rule: TokenRule, costs: Costs) -> float:
    """How far a rule is from the costs, for comparing rules. A few tokens more on every image are not held against it.

    Each error counts by its root, so that a rule that is exact for most probes beats one that is near for all.
    """
    errors = [cost - rule.tokens(*size) for size, cost in costs.items()]
    wrapper = min(max(statistics.median(errors), 0), WRAPPER_TOKENS)
    return sum(math.sqrt(abs(error - wrapper)) for error in errors)


def _search(costs: Costs, starts: Iterable[TokenRule]) -> TokenRule | None:
    """Seeks limits for each rule. The first that is then exact is taken, or else the nearest of those that fit."""
    fitting = []
    for start in starts:
        rule = _with_best_limits(start, costs)
        if len(_exact_costs(rule, costs)) == len(costs):
            return rule
        if _fits(rule, costs):
            fitting.append(rule)
    return min(fitting, key=lambda rule: _misfit(rule, costs), default=None)


def _starting_rules(costs: Costs, known: TokenRule | None, others: Sequence[TokenRule]) -> Iterator[TokenRule]:
    """The known rule; other readers' ways of tiling, which the family lacks; and the likeliest of the family."""
    if known:
        yield TokenRule(**_rule_fields(known))
    tiled = [TokenRule(**_rule_fields(rule)) for rule in others if rule.cell_px >= MIN_TILE_PX]
    repriced = dict.fromkeys(_with_best_price(rule, costs) for rule in tiled)
    family = [_with_best_price(rule, costs) for rule in _unpriced_family()]

    def promise(rule: TokenRule) -> tuple[int, int]:
        """Different costs count first, since all the probes at a floor or a cap cost the same."""
        exact = _exact_costs(rule, costs)
        return len(set(exact)), len(exact)

    likeliest = sorted(family, key=promise, reverse=True)[:STARTING_RULES]
    yield from sorted([*repriced, *likeliest], key=promise, reverse=True)


def _unpriced_family() -> Iterator[TokenRule]:
    for cell_px, rounding in product(CELL_SIZES_PX, ROUNDINGS):
        plain = TokenRule(cell_px=cell_px, rounding=rounding)
        yield plain
        yield replace(plain, overview=True) if cell_px >= MIN_TILE_PX else replace(plain, row_tokens=1)


def _exact_costs(rule: TokenRule, costs: Costs) -> list[int]:
    return [cost for size, cost in costs.items() if abs(rule.tokens(*size) - cost) <= PRICE_ERROR_TOKENS]


def _with_best_price(rule: TokenRule, costs: Costs) -> TokenRule:
    """Takes the tokens per cell and the base from the line through two probes that the most others lie on too."""
    cell_counter = replace(rule, cell_tokens=1, row_tokens=0, base_tokens=0)
    cells = np.array([cell_counter.tokens(*size) for size in costs])
    tokens = np.array([cost - rule.row_tokens * rule.grid(*size).rows for size, cost in costs.items()])
    fewer, more = np.nonzero((cells[:, None] < cells) & (tokens[:, None] < tokens))
    if not len(fewer):
        return rule
    slopes = (tokens[more] - tokens[fewer]) / (cells[more] - cells[fewer])
    predicted = tokens[fewer, None] + slopes[:, None] * (cells - cells[fewer, None])  # (lines, probes)
    on_line = max(np.abs(predicted - tokens) <= PRICE_ERROR_TOKENS, key=lambda is_on: len(set(tokens[is_on])))
    cell_tokens = round(float(np.polyfit(cells[on_line], tokens[on_line], 1)[0]), 2)
    if cell_tokens <= 0:
        return rule
    base_tokens = math.floor(np.median(tokens[on_line] - cell_tokens * cells[on_line]))
    return replace(rule, cell_tokens=cell_tokens, base_tokens=base_tokens)


def _with_best_limits(rule: TokenRule, costs: Costs) -> TokenRule:
    """Changes the one floor or cap that helps most, and again, until the rule fits or nothing helps."""
    for _ in range(MAX_LIMIT_CHANGES):
        if _fits(rule, costs):
            break
        changes = [rule, _with_best_price(rule, costs), *_with_one_limit_changed(rule)]
        if rule.enlarges:  # the side that it enlarges to changes every cost, so the price has to follow
            changes += [_with_best_price(replace(rule, max_long_px=side_px), costs) for side_px in SIDE_LIMITS_PX]
        best = min(changes, key=lambda changed: _misfit(changed, costs))
        if best is rule:
            break
        rule = best
    return rule


def _with_one_limit_changed(rule: TokenRule) -> Iterator[TokenRule]:
    is_tiled = rule.cell_px >= MIN_TILE_PX
    for cells in TILE_LIMITS if is_tiled else PATCH_LIMITS:
        if cells <= rule.max_cells:
            yield replace(rule, min_cells=cells)
        if cells >= rule.min_cells:
            yield replace(rule, max_cells=cells, whole_cells=False)
            if rule.tiling == "cover" and rule.rounding == "up":
                yield replace(rule, max_cells=cells, whole_cells=True)
    whole_tiles_px = range(rule.cell_px, max(SIDE_LIMITS_PX), rule.cell_px) if is_tiled else []
    for side_px in *whole_tiles_px, *SIDE_LIMITS_PX:
        yield replace(rule, max_long_px=side_px)
        yield replace(rule, max_short_px=side_px)
    if rule.tiling == "cover":  # a cap that helped at first may stand in the way of the right one
        yield replace(rule, max_cells=NO_LIMIT, whole_cells=False)
        yield replace(rule, max_long_px=NO_LIMIT, enlarges=False)
        yield replace(rule, max_short_px=NO_LIMIT)
