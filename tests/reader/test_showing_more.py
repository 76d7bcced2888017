import pytest

from qcuegraph.reader.showing_more import InvalidWish, PagesWanted, PhraseWanted, RegionWanted, offer, wish_in


@pytest.mark.parametrize(
    ("reply", "wish"),
    [
        ("SHOW PAGES 3, 12-14 and 3", PagesWanted([3, 12, 13, 14])),
        ("The table is not here.\n`SHOW PAGES <58, 60>`", PagesWanted([58, 60])),
        ("Show page 7.", PagesWanted([7])),
        ("I cannot see it here. SHOW PAGES 12", PagesWanted([12])),
        ("Show pages 12 and 13", PagesWanted([12, 13])),
        ("SHOW ME PAGE 12", PagesWanted([12])),
        ("Show text net sales", PhraseWanted("net sales")),
        ("SHOW REGION 0.1, 0.6, 0.9, 0.8", RegionWanted((0.1, 0.6, 0.9, 0.8), None)),
        ('{"label": "SHOW TEXT OVERLAY"}', None),
        ("SHOW PAGE", PagesWanted([])),
        ('**SHOW TEXT "net sales"**', PhraseWanted("net sales")),
        ("SHOW REGION 10%, 20%, 60.5%, 40%", RegionWanted((0.1, 0.2, 0.605, 0.4), None)),
        ("SHOW REGION [0, 50, 100, 100] OF PAGE 3", RegionWanted((0, 0.5, 1, 1), 3)),
        ("SHOW REGION 120, 340, 560, 410", InvalidWish()),
        ("SHOW REGION 60, 20, 10, 40", InvalidWish()),
        ("SHOW REGION 10, 20", InvalidWish()),
        ("SHOW TEXT", InvalidWish()),
        ("SHOW ME MORE", InvalidWish()),
        ("$742.10", None),
        ("The pages show 3 tables.", None),
        ("Show page breaks", None),
        ("The total is 5. I do not need SHOW PAGES.", None),
        ("SHOWROOM 4", None),
    ],
)
def test_a_request_is_told_from_an_answer(reply, wish):
    assert wish_in(reply) == wish


def test_a_reader_that_repeats_the_offer_asks_for_nothing():
    _, *lines = offer(8, has_other_pages=True, is_partial=False, regions_of_pages=2).splitlines()
    assert list(map(wish_in, lines)) == [InvalidWish()] * 3
