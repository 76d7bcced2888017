import pytest

from qcuegraph.graph.kinds import Kind, bits, kinds_of
from qcuegraph.graph.word_lists import MONTH_SPELLINGS

# For each kind: a line that is of it, and a like one that is not.
EXAMPLES = {
    Kind.NUMERIC: ("1,200", "1,200 stores"),
    Kind.NUMBER: ("twelve stores", "several stores"),
    Kind.MONEY: ("$742.10", "(217) 555-0142"),
    Kind.PERCENT: ("8 %", "8"),
    Kind.DATE: ("14/03/2026", "14/03"),
    Kind.YEAR: ("in 1987", "$1987"),
    Kind.TIME: ("09:45", "9.45"),
    Kind.DURATION: ("30 days", "30 dogs"),
    Kind.PHONE: ("(217) 555-0142", "$742.10"),
    Kind.CODE: ("HS-48213", "HS-4"),
    Kind.WEB: ("desk@example.org", "at the desk"),
    Kind.PERSON: ("Dr. Sample", "Drive safely"),
    Kind.ORGANISATION: ("Example Joinery Ltd", "Example Joinery"),
    Kind.ADDRESS: ("14 Sample Street", "Sample Street"),
    Kind.PAGE_NUMBER: ("- 4 -", "4000"),
    Kind.CAPTION: ("Fig. 2 Sales", "Figures for 2"),
    Kind.DOCUMENT_TYPE: ("TAX INVOICE", "INVOICED"),
    Kind.ACRONYM: ("value added tax (VAT)", "tax (added)"),
    Kind.REASON: ("late because of snow", "late in the snow"),
    Kind.UNIT: ("(Dollars in millions)", "$4 million"),
    Kind.NOTE: ("(1) Includes freight", "(1) 4,200"),
    Kind.KEY: ("Carrier:", "Carrier: Pelican"),
    Kind.KEY_AND_VALUE: ("Carrier: Pelican", "Carrier:"),
    Kind.BULLET: ("• First", "First"),
    Kind.KEY_DATE: ("Datum", "Data"),
    Kind.KEY_DUE: ("Pay by", "Paid in"),
    Kind.KEY_TOTAL: ("T0TAL", "Subtotal"),
    Kind.KEY_FINAL_TOTAL: ("Grand total", "Total"),
    Kind.KEY_SUBTOTAL: ("Sub-total", "Total"),
    Kind.KEY_TAX: ("VAT", "Taxi"),
    Kind.KEY_PAID: ("Cash", "Cashier"),
    Kind.KEY_CHANGE: ("Change", "Exchange"),
    Kind.KEY_QUANTITY: ("Qty", "Quality"),
    Kind.KEY_SENDER: ("From:", "From here on"),
    Kind.KEY_RECIPIENT: ("Bill to", "To be billed"),
    Kind.KEY_COPY: ("cc: Accounts", "Accounts"),
    Kind.KEY_SUBJECT: ("Re: your order", "Reorder"),
    Kind.KEY_PHONE: ("Tel.", "Tell"),
    Kind.KEY_FAX: ("Fax", "Halifax"),
    Kind.KEY_REFERENCE: ("Order ref", "Order"),
    Kind.KEY_PLACE: ("Venue", "Revenue"),
}


@pytest.mark.parametrize("kind", Kind, ids=list(Kind.__members__))
def test_a_kind_is_told_from_its_look_alike(kind):
    assert [bool(kinds_of(text) & bits(kind)) for text in EXAMPLES[kind]] == [True, False]


def test_a_month_with_a_day_is_a_date_in_every_spelling():
    dates = [date for month in [*MONTH_SPELLINGS, "März", "août"] for date in (f"{month.title()} 3", f"3rd {month}")]
    assert [date for date in dates if not kinds_of(date) & bits(Kind.DATE)] == []
    assert not kinds_of("3 markets") & bits(Kind.DATE)
