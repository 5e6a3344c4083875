"""What the OpenAPI description must say beyond the routes' signatures: tokens, and failures."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from conductor.gateway.request import ChatRequest
from conductor.serving.problems import ErrorBody

Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
_FAILURES = {"4XX": "A refusal", "5XX": "A failure of the server, or of something that it needs"}
_TAKING_NO_TOKEN = ("/api/health", "/api/ice")


class OpenAiProblem(BaseModel):
    message: str
    type: str
    param: str | None
    code: str


class OpenAiErrorBody(BaseModel):
    error: OpenAiProblem


class Described(FastAPI):
    def openapi(self) -> Json:
        return self.openapi_schema or _completed(super().openapi())


def _completed(description: Json) -> Json:
    components = description["components"]
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"token": []}]
    schemas = components["schemas"]
    ours = _json_of(ErrorBody, schemas)
    for path, operations in description["paths"].items():
        failure = _json_of(OpenAiErrorBody, schemas) if path.startswith("/v1/") else ours
        for operation in operations.values():
            operation["responses"].pop("422", None)  # FastAPI's own, which we answer as 400
            for status, words in _FAILURES.items():
                operation["responses"][status] = {"description": words, "content": failure}
            if path in _TAKING_NO_TOKEN:
                operation["security"] = []
            if path == "/v1/chat/completions":  # it reads its own body
                body = _json_of(ChatRequest, schemas)
                operation["requestBody"] = {"required": True, "content": body}
    return description


def _json_of(model: type[BaseModel], schemas: Json) -> Json:
    """Adds it to `schemas`, with those that it refers to."""
    schema = model.model_json_schema(ref_template=_SCHEMAS + "{model}")
    schemas.update(schema.pop("$defs", {}), **{model.__name__: schema})
    return {"application/json": {"schema": {"$ref": _SCHEMAS + model.__name__}}}
