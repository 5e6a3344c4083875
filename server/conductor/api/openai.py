"""The OpenAI-compatible endpoint. It takes a key, never a cookie or the socket's word."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from conductor.gateway import answers
from conductor.gateway.errors import NotJson
from conductor.gateway.keys import ApiKey
from conductor.protocol import Message
from conductor.serving.completions import Answering
from conductor.serving.parts import Presented, TheGateway

router = APIRouter(prefix="/v1", tags=["openai"])


async def _key(presented: Presented, gateway: TheGateway) -> ApiKey:
    return gateway.admit(presented.token, presented.address)


TheKey = Annotated[ApiKey, Depends(_key)]


@router.post("/chat/completions", responses={200: {"content": {"text/event-stream": {}}}})
async def complete(request: Request, key: TheKey, gateway: TheGateway) -> Response:
    """An agent's answer to a chat in OpenAI's form, whole or streamed."""
    kind = request.headers.get("content-type", "").partition(";")[0]
    if kind.strip().lower() != "application/json":
        raise NotJson("unsupported_media_type", "Send the body as Content-Type: application/json.")
    return Answering(await gateway.prepare(key, await request.body(), request.headers))


@router.get("/models")
async def list_models(key: TheKey, gateway: TheGateway) -> Message:
    """The engines and aliases that are installed, and that this key may use."""
    return answers.listing([*map(answers.model, await gateway.models(key))])


@router.get("/models/{model:path}")
async def get_model(model: str, key: TheKey, gateway: TheGateway) -> Message:
    """Which engine a model's name leads to."""
    return answers.model(await gateway.model(key, model))


@router.get("/sessions")
async def list_conversations(key: TheKey, gateway: TheGateway) -> Message:
    """This key's open conversations, with their figures. The workbench token sees all."""
    return answers.listing([*map(answers.conversation, gateway.open_conversations(key))])
