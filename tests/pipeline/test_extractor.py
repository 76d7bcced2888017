import pytest

from qcuegraph.errors import InvalidRequest, PageNotFound, ReaderFailed, ReaderTimeout
from qcuegraph.reader.replies import Reply
from tests.support.asking import chapters, drawn_document, extract, list_of, object_of, profile_with
from tests.support.pages import NOTE, PROSE, box_of

HEAD = ("No.", "Item", "Qty", "Price", "Amount")
ROWS = [
    ("1", "Rope", "2", "10.00", "20.00"),
    ("2", "Deck paint", "3", "20.00", "60.00"),
    ("3", "Chain", "1", "45.50", "45.50"),
]
MORE_ROWS = [("4", "Shackle", "6", "3.25", "19.50"), ("5", "Rope", "2", "10.00", "20.00")]


def table(rows, top):
    return [
        (text, 60 + 300 * column, top + 60 * row) for row, cells in enumerate(rows) for column, text in enumerate(cells)
    ]


def items(rows):
    return [{"item": item, "qty": int(qty), "price": float(price)} for _, item, qty, price, _ in rows]


FIRST_PAGE = [*NOTE, *table([HEAD, *ROWS], 650), *PROSE]
FIELDS = {"invoice_number": "string", "delivery_date": {"type": "string", "format": "date"}, "balance_due": "number"}
SCHEMA = object_of(**FIELDS, fax="string", items=list_of(item="string", qty="integer", price="number"))
RIGHT = {"invoice_number": "HS-48213", "delivery_date": "2026-03-14", "balance_due": 742.1, "items": items(ROWS)}


def bill():
    return drawn_document(FIRST_PAGE)


def unverified(found):
    return [pointer for pointer, field in found.fields.items() if not field.verified]


def with_cell(row, **changed):
    return RIGHT | {"items": [item | changed if place == row else item for place, item in enumerate(RIGHT["items"])]}


def test_right_values_take_one_call_and_are_cited_and_an_absent_one_is_null():
    found, script = extract(bill(), SCHEMA, RIGHT, instructions="Prices are net.")
    assert (found.data, unverified(found), found.pages_shown) == (RIGHT | {"fax": None}, ["/fax"], [1])
    (cited,) = found.fields["/delivery_date"].citations
    assert (cited.page, cited.text, cited.box) == (1, "14 March 2026", box_of("14 March 2026", 560, 220))
    (prompt,) = script.prompts
    assert all(part in prompt.text for part in ("Prices are net.", '"balance_due"'))
    assert (prompt.response_format["type"], found.usage.calls, found.escalated) == ("json_schema", 1, False)


def test_an_items_value_is_cited_in_its_own_row_and_column():
    found, _ = extract(bill(), SCHEMA, RIGHT)
    cited = [found.fields[pointer].citations[0].box for pointer in ("/items/0/qty", "/items/1/price", "/items/2/price")]
    assert cited == [box_of("2", 660, 710), box_of("20.00", 960, 770), box_of("45.50", 960, 830)]


@pytest.mark.parametrize(
    ("reply", "pointer"),
    [
        (RIGHT | {"invoice_number": "HS-48218"}, "/invoice_number"),
        (RIGHT | {"delivery_date": "2026-08-14"}, "/delivery_date"),
        (RIGHT | {"balance_due": -742.1}, "/balance_due"),
        (RIGHT | {"balance_due": 20}, "/balance_due"),
        (with_cell(0, qty=3), "/items/0/qty"),
        (with_cell(0, qty=1), "/items/0/qty"),
        (with_cell(0, price=20), "/items/0/price"),
        (with_cell(2, item="Chair"), "/items/2/item"),
    ],
    ids=["a digit", "a month", "a sign", "a short number elsewhere", "the next row's", "the row's number",
         "the next column's", "a letter"],
)  # fmt: skip
def test_a_misread_value_is_not_verified_even_if_it_stands_elsewhere(reply, pointer):
    found, script = extract(bill(), SCHEMA, reply, escalate=False)
    assert (set(unverified(found)), found.fields[pointer].citations, len(script.prompts)) == ({pointer, "/fax"}, [], 1)


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("changed", [{"qty": 1}, {"price": 45.5}], ids=["short", "long"])
def test_a_value_from_a_row_that_the_reader_left_out_is_not_verified(count, changed):
    listed = items(ROWS[2 - count : 2])
    listed[-1] |= changed
    found, _ = extract(bill(), list_of(item="string", qty="integer", price="number"), listed, escalate=False)
    assert unverified(found) == [f"/{count - 1}/{name}" for name in changed]


@pytest.mark.parametrize(("name", "amount"), [("Chain", 18.15), ("Paint", 12.75)])
def test_outside_a_table_too_an_item_is_not_verified_from_two_rows(name, amount):
    document = drawn_document([*table([("Chain", "12.75")], 100), *PROSE, *table([("Paint", "18.15")], 1700)])
    listed = [{"name": name, "amount": amount}]
    assert len(unverified(extract(document, list_of(name="string", amount="number"), listed, escalate=False)[0])) == 1


def test_the_items_of_a_table_may_be_its_columns():
    document = drawn_document(table([("Plan", "Basic", "Plus"), ("Fee", "12.75", "18.15"), ("Cap", "125", "475")], 100))
    plans = [{"fee": 12.75, "cap": 125}, {"fee": 18.15, "cap": 475}]
    assert unverified(extract(document, list_of(fee="number", cap="integer"), plans)[0]) == []


def test_an_items_value_does_not_count_in_the_pages_head_or_in_a_column_that_one_other_item_shares():
    rows = [(str(number), f"Part {name}", "1", f"{number}4.25", "") for number, name in enumerate("ABCDEF", 1)]
    document = drawn_document([*NOTE, *table([HEAD, *[row[:4] for row in rows]], 650)])
    listed = items(rows)
    listed[2]["qty"], listed[4]["price"] = 3, 742.1
    found, _ = extract(document, object_of(items=SCHEMA["properties"]["items"]), {"items": listed}, escalate=False)
    assert unverified(found) == ["/items/2/qty", "/items/4/price"]


def statement(count):
    """A document, its schema, and its right rows. A fee stands under the amounts."""
    rows = [(f"Shop number {700 + 7 * place}", f"{21 + 3.07 * place:.2f}") for place in range(count)]
    pages = [table([("Payee", "Debit"), *rows[start : start + 12]], 100) for start in range(0, count, 12)]
    pages[-1] += table([("Fee", "12.95")], 900)
    schema = list_of(payee="string", debit="number", pending="boolean")
    return (
        drawn_document(*pages),
        schema,
        [{"payee": payee, "debit": float(debit), "pending": False} for payee, debit in rows],
    )


def unverified_debits(found):
    return [int(pointer.split("/")[1]) for pointer in unverified(found) if pointer.endswith("/debit")]


@pytest.mark.parametrize(
    "taken_from", [{place: place + 1 for place in range(23)}, {2: 20, 20: 2}], ids=["slipped a row", "swapped"]
)
def test_another_rows_amount_is_not_verified(taken_from):
    document, schema, rows = statement(24)
    wrong = [row | {"debit": rows[taken_from.get(place, place)]["debit"]} for place, row in enumerate(rows)]
    assert unverified_debits(extract(document, schema, wrong, escalate=False)[0]) == sorted(taken_from)


def test_an_amount_under_the_table_is_no_items_and_many_truth_values_leave_room_to_ask_again():
    document, schema, rows = statement(72)
    misread = [*rows[:71], rows[71] | {"debit": 12.95}]
    assert extract(document, schema, misread, {"/71/debit": rows[71]["debit"]})[0].data == rows


def test_a_remark_does_not_replace_a_first_reading():
    misread = {"invoice_number": "HS-48218"}
    found, script = extract(bill(), object_of(invoice_number="string"), misread, {"/invoice_number": "not visible"})
    assert (found.data, len(script.prompts)) == (misread, 2)


def test_an_item_whose_long_name_pushes_its_amount_to_the_next_line_is_verified():
    rows = [("Rope", "12.75"), ("Chain", "18.15"), ("Paint", "19.35"), ("Bilge pump, heavy duty, with float switch",)]
    document = drawn_document([*table(rows, 100), ("219.90", 360, 325)])
    listed = [{"name": row[0], "amount": float((*row, 219.9)[1])} for row in rows]
    assert unverified(extract(document, list_of(name="string", amount="number"), listed)[0]) == []


def test_a_sign_that_the_reader_added_is_kept():
    document, schema, rows = statement(12)
    signed = [row | {"debit": -row["debit"]} for row in rows]
    misread = [signed[0] | {"debit": -27.5}, *signed[1:]]
    found, script = extract(document, schema, misread, {"/0/debit": 21.0})
    assert (found.data, "/1/debit" in script.prompts[1].text) == (signed, False)


@pytest.mark.parametrize(
    ("schema", "misread"),
    [
        (object_of(summary=object_of(balance_due="number")), {"summary": {"balance_due": 742.7}}),
        (object_of(id={"description": "The number of this invoice. Do not infer it."}), {"id": "HS-48218"}),
        (list_of(item="string", qty="integer", price="number", amount="number"),
         [{"item": "Chain", "qty": 1, "price": 46.5, "amount": 46.5}]),
        (list_of(item="string", qty="integer", price="number", amount="number"),
         [{"item": "Chain", "qty": 1, "price": 45.5, "amount": 46.5}]),
    ],
    ids=["under a summary", "described as printed", "misread twice alike", "off by the quantity"],
)  # fmt: skip
def test_a_misread_value_is_not_taken_for_a_derived_one(schema, misread):
    assert len(extract(bill(), schema, misread, {})[1].prompts) == 2


def test_doubtful_values_are_read_again_together_from_one_sharp_view():
    first = with_cell(1, qty=8) | {"balance_due": 742.18}
    found, script = extract(bill(), SCHEMA, first, {"/balance_due": 742.1, "/items/1/qty": 3, "/fax": "made up"})
    assert (found.data, unverified(found), found.escalated) == (RIGHT | {"fax": None}, ["/fax"], True)
    second = script.prompts[1]
    assert second.response_format["json_schema"]["schema"]["required"] == ["/balance_due", "/items/1/qty"]
    assert '"Deck paint"' in second.text
    assert (len(second.views), found.usage.calls, found.usage.prompt_tokens) == (1, 2, 140)
    one_call, _ = extract(bill(), SCHEMA, first, escalate=False)
    assert found.usage.image_tokens > one_call.usage.image_tokens


@pytest.mark.parametrize(
    ("second", "balance", "has_note"),
    [
        (RIGHT, 742.1, False),
        ({"/balance_due": None}, 12345.67, False),
        ({"/balance_due": "a lot"}, 12345.67, False),
        ({"/balance_due": "$742.10"}, 742.1, False),
        ("I cannot tell.", 12345.67, True),
        (ReaderTimeout("Too slow."), 12345.67, True),
    ],
    ids=[
        "in the data's shape",
        "not in view",
        "of another type",
        "as text",
        "no JSON",
        "a failed call",
    ],
)
def test_a_second_reading_never_loses_the_first(second, balance, has_note):
    found, script = extract(bill(), SCHEMA, RIGHT | {"balance_due": 12345.67}, second)
    assert (found.data["balance_due"], found.fields["/balance_due"].verified) == (balance, balance == 742.1)
    assert (bool(found.note), len(script.prompts)) == (has_note, 2)


@pytest.mark.parametrize(
    ("name", "schema", "value"),
    [
        ("is_paid", "boolean", False),
        ("kind", {"enum": ["bill", "credit"]}, "bill"),
        ("summary", "string", "An invoice from Harbour Supply Company for goods."),
        ("item_count", "integer", 7),
        ("total_price", "number", 75.5),
        ("balance_in_euros", {"type": "number", "description": "Calculate it at 0.9"}, 667.89),
    ],
)
def test_a_derived_value_is_left_unverified_without_a_further_call(name, schema, value):
    schema = SCHEMA | {"properties": SCHEMA["properties"] | object_of(**{name: schema})["properties"]}
    found, script = extract(bill(), schema, RIGHT | {name: value})
    assert (found.data[name], found.fields[f"/{name}"].verified, len(script.prompts)) == (value, False, 1)


def test_a_reply_that_does_not_fit_is_asked_for_again_and_then_refused():
    unfit = RIGHT | {"balance_due": "about $742"}
    found, script = extract(bill(), SCHEMA, unfit, RIGHT)
    assert (found.data["balance_due"], "At /balance_due" in script.prompts[1].text) == (742.1, True)
    with pytest.raises(ReaderFailed, match="/balance_due"):
        extract(bill(), SCHEMA, unfit)
    with pytest.raises(ReaderFailed, match="cut off"):
        extract(bill(), SCHEMA, Reply("", 70, 5, "cut_off"))


def test_line_items_run_over_pages_and_a_repeated_one_has_its_own_row():
    document = drawn_document(*chapters(10, page_1=FIRST_PAGE, page_10=table(MORE_ROWS, 100)))
    found, script = extract(document, SCHEMA, RIGHT | {"items": items(ROWS + MORE_ROWS)})
    assert (found.pages_shown, unverified(found), len(script.prompts)) == (list(range(1, 11)), ["/fax"], 1)
    assert [found.fields[f"/items/{row}/item"].citations[0].page for row in (0, 4)] == [1, 10]


def test_a_date_that_is_printed_once_counts_for_the_rows_under_it_but_not_past_the_next():
    rows = [
        ("Date", "Payee", "Paid"),
        ("03/14/2026", "Harbour", "12.75"),
        ("", "Lowtown", "8.15"),
        ("03/15/2026", "Quay", "9.35"),
    ]
    document = drawn_document([line for line in table(rows, 200) if line[0]])
    payments = [{"date": "2026-03-14", "payee": payee} for _, payee, _ in rows[1:]]
    found, _ = extract(document, list_of(date="string", payee="string"), payments, escalate=False)
    assert unverified(found) == ["/2/date"]


def test_fields_that_are_surely_found_in_a_long_document_get_their_page_alone():
    data = {name: RIGHT[name] for name in FIELDS}
    found, script = extract(drawn_document(*chapters(12, page_7=NOTE)), object_of(**FIELDS), data)
    assert (found.pages_shown, unverified(found), len(script.prompts), found.note) == ([7], [], 1, None)


def test_otherwise_the_reader_chooses_pages_from_the_outline():
    document = drawn_document(*chapters(12, page_7=NOTE))
    found, script = extract(document, object_of(sum_owed="number"), "SHOW PAGES 7", {"sum_owed": 742.1})
    first, second = script.prompts
    assert ("9: Fuel Review 9" in first.text, first.response_format, "SHOW" in second.text) == (True, None, False)
    assert (found.pages_shown, unverified(found), "not from all 12" in found.note) == ([7], [], True)


def test_the_callers_own_pages_are_shown_or_refused(tmp_path):
    document, schema = drawn_document(*chapters(12, page_7=NOTE)), object_of(balance_due="number")
    found, _ = extract(document, schema, {"balance_due": 742.1}, pages=[3, 2], escalate=False)
    assert (found.pages_shown, unverified(found)) == ([2, 3], ["/balance_due"])
    with pytest.raises(PageNotFound):
        extract(document, schema, {}, pages=[13])
    with pytest.raises(InvalidRequest, match="do not fit"):
        extract(document, schema, {}, pages=list(range(1, 13)), settings=profile_with(tmp_path, "max_images = 11"))


def test_under_a_cap_a_short_documents_pages_share_it():
    found, _ = extract(drawn_document(FIRST_PAGE, FIRST_PAGE), SCHEMA, RIGHT, max_image_tokens=200)
    assert (found.pages_shown, 100 < found.usage.image_tokens <= 200) == ([1, 2], True)


def test_a_cap_too_small_to_share_is_refused_with_what_the_pages_cost():
    document = drawn_document(*chapters(3))
    with pytest.raises(InvalidRequest, match=r"3 pages share it, .* at least 12 tokens"):
        extract(document, SCHEMA, RIGHT, max_image_tokens=10)
    assert extract(document, SCHEMA, {}, max_image_tokens=12, escalate=False)[0].usage.image_tokens == 12
