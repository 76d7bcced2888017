"""The parts of the OpenAPI file that FastAPI cannot see, since some routes read their own bodies."""

from http import HTTPStatus
from typing import Any

from qcuegraph.api.problems import MEDIA_TYPE
from qcuegraph.schemas import ExtractOptions, ExtractQuery, Options, Problem, Query

Responses = dict[int | str, dict[str, Any]]

_BINARY = {"type": "string", "format": "binary"}
_FILE = {
    "file": _BINARY,
    "lines": {
        "type": "string",
        "description": "Your own OCR, as a JSON list. The service then runs none.",
        "examples": ['[{"text": "Total 12.50", "box": [40, 300, 260, 330], "page": 1}]'],
    },
}


def _body(content: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return {
        "requestBody": {"required": True, "content": {kind: {"schema": schema} for kind, schema in content.items()}}
    }


def _form(fields: dict[str, Any], *required: str) -> dict[str, Any]:
    return {"type": "object", "properties": _FILE | fields, "required": ["file", *required]}


def _reference(name: str) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{name}"}


UPLOAD = _body({"application/octet-stream": _BINARY, "multipart/form-data": _form({})})
QUERY = _body(
    {
        "application/json": _reference("Query"),
        "multipart/form-data": _form(
            {"question": {"type": "string"}} | Options.model_json_schema()["properties"], "question"
        ),
    }
)
EXTRACT = _body(
    {
        "application/json": _reference("ExtractQuery"),
        "multipart/form-data": _form(
            {"schema": {"type": "string", "description": "JSON Schema, as text."}}
            | ExtractOptions.model_json_schema()["properties"],
            "schema",
        ),
    }
)
IMAGE: Responses = {200: {"content": {"image/png": {"schema": _BINARY}, "image/jpeg": {"schema": _BINARY}}}}
NO_KEY: dict[str, Any] = {"security": []}


def problems(*statuses: int) -> Responses:
    """Declares that a route may answer with a problem document under each of these statuses."""
    content = {MEDIA_TYPE: {"schema": _reference("Problem")}}
    return {status: {"description": HTTPStatus(status).phrase, "content": content} for status in statuses}


def complete(schema: dict[str, Any]) -> None:
    """Adds the models that no route's signature names, and the API key."""
    components = schema["components"]
    components["schemas"] |= {model.__name__: model.model_json_schema() for model in (Query, ExtractQuery, Problem)}
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"key": []}, {}]
