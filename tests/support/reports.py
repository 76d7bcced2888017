"""Pages with tables and parties, as (text, x, y) lines."""

from tests.support.pages import PROSE


def grid(rows, xs, top, row_px=56):
    cells = (
        (text, x, top + row_px * number) for number, row in enumerate(rows) for text, x in zip(row, xs, strict=False)
    )
    return [cell for cell in cells if cell[0]]


def filler(top, count=12):
    """Running text, so that a focused view is well under half of the page."""
    return [(text, x, top + 44 * number) for number, (text, x, _) in enumerate((PROSE * 3)[:count])]


TWO_LEVELS = [
    ("Table 4. Results by region", 100, 170),
    ("2024", 640, 240),
    ("2025", 1140, 240),
    *grid(
        [
            ("Region", "Revenue", "Costs", "Revenue", "Costs"),
            ("North", "8,210", "6,950", "8,640", "7,020"),
            ("South", "3,480", "2,910", "3,720", "3,050"),
            ("East", "5,330", "4,160", "5,910", "4,470"),
            ("West", "6,040", "5,270", "6,380", "5,590"),
            ("Islands", "1,120", "1,010", "1,260", "1,090"),
        ],
        (100, 520, 770, 1020, 1270),
        296,
    ),
    *filler(900, 26),
]

BALANCE_SHEET = [
    ("Consolidated Balance Sheets", 600, 100),
    ("(In millions)", 700, 150),
    *grid(
        [
            ("", "2026", "2025"),
            ("Current assets:",),
            ("Cash", "1,480", "1,215"),
            ("Inventories (1)", "2,730", "2,604"),
            ("Prepaid expenses", "312", "298"),
            ("Other", "145", "131"),
            ("Current liabilities:",),
            ("Accounts payable", "1,962", "1,877"),
            ("Accrued wages", "410", "395"),
            ("Income taxes", "", "84"),
            ("Other", "266", "240"),
        ],
        (100, 1000, 1300),
        230,
    ),
    ("(1) Stated at the lower of cost and market value.", 100, 880),
    *filler(1050, 24),
]

INVOICE = [
    ("Harbour Supply Company", 100, 80),
    ("14 Quayside Road", 100, 124),
    ("Eastport, ME 04631", 100, 168),
    ("Bill to:", 100, 330),
    ("Birch & Elm Ltd", 100, 374),
    ("902 Orchard Avenue", 100, 418),
    ("Lowtown, VT 05001", 100, 462),
    *grid([("Invoice no:", "HS-48213"), ("Invoice date:", "14 March 2026")], (1000, 1300), 330, 60),
    *grid(
        [
            ("Item", "Qty", "Price", "Amount"),
            ("Straw hat", "4", "12.50", "50.00"),
            ("Deck brush", "2", "18.00", "36.00"),
            ("Mooring line", "3", "41.00", "123.00"),
            ("Brass cleat", "6", "9.75", "58.50"),
            ("Bilge pump", "1", "88.00", "88.00"),
        ],
        (100, 800, 1050, 1350),
        620,
    ),
    *grid([("Subtotal", "355.50"), ("VAT **", "71.10"), ("Balance due", "426.60")], (1050, 1350), 1000),
    *filler(1250, 18),
    ("** Charged at the rate of the country of delivery.", 100, 2100),
]

STOCK_ROWS = [
    (f"{metal} {part}", str(100 + 37 * number), str(20 + 11 * number))
    for number, (metal, part) in enumerate(
        (metal, part)
        for metal in ("Steel", "Copper", "Nylon", "Zinc")
        for part in ("washer", "hinge", "bracket", "rivet", "clamp")
    )
]
STOCK_PAGES = [
    grid([("Part", "On hand", "Reserved"), *STOCK_ROWS[:10]], (100, 800, 1200), 1500),
    grid(STOCK_ROWS[10:], (100, 800, 1200), 120),
]
