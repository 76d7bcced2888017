import json
from datetime import date
from decimal import Decimal
from typing import Literal

import pytest
from openai.types.shared import ResponseFormatJSONSchema
from pydantic import BaseModel, Field

from qcuegraph.errors import InvalidRequest
from qcuegraph.reader.filling import UnfitReply, data_in
from qcuegraph.reader.schema import Schema
from tests.support.asking import list_of, object_of


class Item(BaseModel):
    name: str
    price: Decimal


class Invoice(BaseModel):
    number: str = Field(pattern=r"^HS-\d+$", description="As printed")
    due: date | None = None
    kind: Literal["invoice", "credit"]
    items: list[Item]


class Section(BaseModel):
    title: str
    parts: list["Section"]


INVOICE = Schema(Invoice.model_json_schema())


def doubling(levels):
    definitions = {str(level): {"allOf": [{"$ref": f"#/$defs/{level + 1}"}] * 2} for level in range(levels)}
    return object_of(a={"$ref": "#/$defs/0"}) | {"$defs": definitions | {str(levels): {"type": "string"}}}


def nested(depth):
    return object_of(a=nested(depth - 1)) if depth else {"type": "string"}


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        (object_of(total="money"), "not valid JSON Schema"),
        (object_of(total="number") | {"required": "total"}, "not valid JSON Schema"),
        ({"properties": ["total"]}, "not valid JSON Schema"),
        (object_of(code={"pattern": "("}), "not valid JSON Schema"),
        (object_of(a={"$ref": "http://schemas.example/a.json"}), "No URL"),
        (object_of(a={"$ref": "file:///etc/a.json"}), "No URL"),
        (object_of(a="string") | {"$defs": {"unused": {"$ref": "https://schemas.example/a.json"}}}, "No URL"),
        (object_of(a={"$ref": "#/$defs/Missing"}), "nothing at"),
        ({}, "asks for nothing"),
        ({"total": "number"}, "asks for nothing"),
        ({"$ref": "#"}, "asks for nothing"),
        (object_of(a={"description": "x" * 70_000}), "64 KB"),
        (doubling(14), "too large"),
        (nested(40), "too large"),
        (object_of(a={"maximum": 10**30}), "64 bits"),
    ],
)
def test_a_bad_schema_is_refused_with_its_cause(schema, cause):
    with pytest.raises(InvalidRequest, match=cause):
        Schema(schema)


def test_a_keywords_name_may_be_a_propertys_and_a_drafts_address_is_no_reference():
    schema = object_of(**{"$ref": "string", "id": "string", "required": "boolean", "format": "string"})
    schema |= {"$schema": "http://json-schema.org/draft-07/schema#", "$id": "https://schemas.example/a"}
    assert [field.pointer for field in Schema(schema).fields] == ["/$ref", "/id", "/required", "/format"]


def test_an_absent_field_is_null_though_the_schema_requires_it():
    data = data_in('Here it is:\n```json\n{"number": null, "kind": "", "items": [{"price": "1.50"}]}\n```', INVOICE)
    assert data == {"number": None, "due": None, "kind": None, "items": [{"name": None, "price": "1.50"}]}


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("The number is HS-1.", "not JSON"),
        ('{"number": "HS-1", "items": [{"name": "a"}', "not JSON"),
        ('{"items": [{"price": NaN}]}', "not JSON"),
        ('{"items": [{"price": 1e999}]}', "/items/0/price"),
        ('{"number": "48213"}', "/number"),
        ('{"due": "03/04/2026"}', "/due"),
        ('{"kind": "receipt"}', "/kind"),
        ('{"items": [{"name": 7}]}', "/items/0/name"),
        ('{"invoice": {"number": "HS-1"}}', "has no /invoice"),
        ('{"number": "HS-1", "items": [{"title": "Rope", "price": 2}]}', "has no /items/0/title"),
        ('{"error": null}', "has no /error"),
        ('["HS-1"]', "object"),
    ],
)
def test_a_reply_that_does_not_fit_is_refused_with_its_fault(reply, fault):
    with pytest.raises(UnfitReply, match=fault):
        data_in(reply, INVOICE)


@pytest.mark.parametrize(
    ("reply", "mended"),
    [
        ('{"Number": "HS-1", "Kind": "Invoice"}', {"number": "HS-1", "kind": "invoice"}),
        ('{"number": "N/A", "due": "-", "kind": " "}', {}),
        ('{"due": "14.03.2026", "remark": null}', {"due": "2026-03-14"}),
        (
            '{"items": [{"name": "None", "price": "1.50", "sure": 0.9}]}',
            {"items": [{"name": "None", "price": "1.50"}]},
        ),
        ('So:\n```json\n{"number": "HS-1"}\n```\nI left {due} out.', {"number": "HS-1"}),
    ],
)
def test_a_harmless_slip_of_form_is_mended(reply, mended):
    assert data_in(reply, INVOICE) == dict.fromkeys(Invoice.model_fields) | mended


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": ["integer", "string"]}, "INV-1234"),
        ({"anyOf": [{"type": "number"}, {"type": "string"}]}, "+44 207 946"),
        ({"type": "array", "items": {"type": "string"}}, ["Refund", "", "-"]),
        ({"enum": ["mW", "MW"]}, "mW"),
        ({"anyOf": [{"const": "Yes"}, {"const": "N/A"}]}, "N/A"),
    ],
)
def test_what_fits_is_left_as_it_is_also_beside_a_slip(schema, value):
    for number in 1.5, "1.50":
        reply = json.dumps({"a": value, "b": number})
        assert data_in(reply, Schema(object_of(a=schema, b="number"))) == {"a": value, "b": 1.5}


def test_a_number_as_text_and_a_wrapped_list_are_mended_and_zods_optional_has_structured_output():
    optional = {"anyOf": [{"not": {}}, {"type": "null"}, {"type": "number"}]}
    assert data_in('{"rows": [{"a": "742.10"}]}', Schema(list_of(a=optional))) == [{"a": 742.1}]
    assert Schema(object_of(a=optional)).response_format


def test_values_have_pointers_names_and_descriptions():
    schema = Schema(object_of(**{"a/b~": "string", "lineItems": list_of(unitPrice={"description": "Net"})}))
    first, second = schema.values_in({"a/b~": "x", "lineItems": [{"unitPrice": 2}]})
    assert (first.pointer, first.item) == ("/a~1b~0", None)
    assert (second.pointer, second.name, second.description) == (
        "/lineItems/0/unitPrice",
        "line items unit price",
        "Net",
    )


def test_a_schema_may_hold_itself():
    data = data_in('{"title": "A", "parts": [{"parts": [{"title": "C"}]}]}', Schema(Section.model_json_schema()))
    assert data["parts"] == [{"title": None, "parts": [{"title": "C", "parts": None}]}]


def test_structured_output_is_in_the_strict_subset_with_every_property_nullable():
    sent = ResponseFormatJSONSchema.model_validate(INVOICE.response_format).json_schema
    shape, null = sent.schema_, {"type": "null"}
    assert (sent.strict, shape["required"], shape["additionalProperties"]) == (True, list(Invoice.model_fields), False)
    assert shape["properties"]["number"] == {"anyOf": [{"type": "string"}, null]}
    assert shape["properties"]["due"] == {"anyOf": [{"type": "string", "format": "date"}, null]}
    assert shape["properties"]["kind"] == {"anyOf": [{"type": "string", "enum": ["invoice", "credit"]}, null]}
    item = shape["properties"]["items"]["anyOf"][0]["items"]
    assert item["properties"]["price"] == {"anyOf": [{"type": "number"}, {"type": "string"}, null]}


@pytest.mark.parametrize("schema", [list_of(a="string"), object_of(a="object"), object_of(a={"description": "Any"})])
def test_a_shape_that_strict_mode_cannot_say_has_no_structured_output(schema):
    assert Schema(schema).response_format is None


def test_nulls_for_absent_fields_cannot_swell_a_small_reply_without_bound():
    schema = Schema(object_of(rows=list_of(**{f"c{number}": "string" for number in range(1000)})))
    assert len(schema.values_in(schema.completed({"rows": [{"c1": "x"}] * 40}))) == 40_000
    with pytest.raises(InvalidRequest, match="over 50000 values"):
        schema.completed({"rows": [{"c1": "x"}] * 60})
