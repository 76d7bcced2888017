import math
import random

import pytest

from qcuegraph.calibration.fitting import PROBE_SIZES, fit_rule
from qcuegraph.views.profiles import Profiles
from qcuegraph.views.token_rules import TokenRule

SHIPPED = Profiles().by_name
chance = random.Random(0)
OTHER_SIZES = [(chance.randint(200, 1700), chance.randint(200, 2200)) for _ in range(100)]


def fitted(tokens, known=None, sizes=PROBE_SIZES):
    return fit_rule({size: tokens(*size) for size in sizes}, known, list(SHIPPED.values()))


@pytest.mark.parametrize("name", [name for name, profile in SHIPPED.items() if not profile.is_flat_rate])
def test_a_shipped_rule_is_recognised_through_wrapper_tokens(name):
    rule = fitted(lambda *size: SHIPPED[name].tokens(*size) + 4)
    assert [rule.tokens(*size) for size in OTHER_SIZES] == [SHIPPED[name].tokens(*size) for size in OTHER_SIZES]


def test_tokens_around_each_tile_do_not_hide_a_rule_and_a_wrong_name_does_not_either():
    def smolvlm(width, height):
        columns, rows, _ = SHIPPED["smolvlm-unscaled"].grid(width, height)
        return 67 if columns * rows == 1 else 66 * columns * rows + rows + 68

    assert fitted(smolvlm, known=SHIPPED["smolvlm"]).name == "smolvlm-unscaled"


def test_the_known_rule_is_kept_where_the_probes_cannot_tell_it_from_another():
    known = TokenRule(cell_px=32, rounding="nearest", min_cells=64, max_cells=9000)
    assert fitted(known.tokens, known) is known


def tiles_within(long_px):
    def tokens(width, height):
        scale = min(1, long_px / max(width, height))
        return 50 + 100 * math.ceil(round(width * scale) / 448) * math.ceil(round(height * scale) / 448)

    return tokens


@pytest.mark.parametrize(
    "tokens",
    [
        lambda width, height: 30 + math.ceil(1.5 * math.ceil(width / 24) * math.ceil(height / 24)),
        lambda width, height: max(100, round(width / 20) * round(height / 20)),
        lambda width, height: (math.ceil(width / 14) + 1) * math.ceil(height / 14),
        tiles_within(1344),
        TokenRule(cell_px=28, rounding="nearest", min_cells=256, max_cells=1280).tokens,
        TokenRule(cell_px=512, cell_tokens=200, base_tokens=100, max_long_px=2048, max_short_px=768).tokens,
        TokenRule(cell_px=512, cell_tokens=64, overview=True, enlarges=True, max_long_px=1024).tokens,
    ],
    ids=["price", "floor", "rows", "long side", "floor and cap", "both sides", "enlarged"],
)
def test_a_rule_that_is_not_shipped_is_fitted_and_holds_for_other_sizes(tokens):
    rule = fitted(tokens)
    assert [rule.tokens(*size) for size in OTHER_SIZES] == pytest.approx(
        [tokens(*size) for size in OTHER_SIZES], rel=0.01, abs=2
    )


def test_a_flat_rate_is_a_result_and_borrows_no_other_models_resizing():
    rule = fitted(lambda *_: 258)
    assert (rule.is_flat_rate, rule.tokens(900, 700), rule.resize_factor(500, 500)) == (True, 258, 1)


def test_nothing_is_guessed():
    assert fitted(lambda *size: random.Random(str(size)).randint(50, 900)) is None
    assert fitted(lambda *_: 1) is None  # the image is counted as one placeholder
    assert fitted(SHIPPED["claude"].tokens, sizes=PROBE_SIZES[:4]) is None
