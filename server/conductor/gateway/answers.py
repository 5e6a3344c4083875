"""What /v1 answers, in OpenAI's shapes."""

import secrets
from time import time

from conductor.agents.engines.reader import Spent
from conductor.gateway.conversations import Held
from conductor.gateway.models import Route
from conductor.protocol import Message


class Shapes:
    """The objects of one completion, which all bear the same id."""

    def __init__(self, model: str) -> None:
        completion_id = f"chatcmpl-{secrets.token_hex(12)}"
        self._head = {"id": completion_id, "created": int(time()), "model": model}

    def whole(self, text: str, spent: Spent) -> Message:
        message = {"role": "assistant", "content": text, "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
        return self._object("chat.completion", choices=[choice], usage=_usage(spent))

    def chunk(self, *, finished: bool = False, **delta: str) -> Message:
        reason = "stop" if finished else None
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}
        return self._object("chat.completion.chunk", choices=[choice])

    def usage_chunk(self, spent: Spent) -> Message:
        return self._object("chat.completion.chunk", choices=[], usage=_usage(spent))

    def _object(self, kind: str, **fields: object) -> Message:
        return {**self._head, "object": kind, **fields}


def _usage(spent: Spent) -> Message:
    read, written = int(spent.get("inputTokens", 0)), int(spent.get("outputTokens", 0))
    return {
        "prompt_tokens": read,
        "completion_tokens": written,
        "total_tokens": read + written,
        "prompt_tokens_details": {"cached_tokens": int(spent.get("cachedTokens", 0))},
        "cost_usd": spent.get("costUsd"),
    }


def listing(items: list[Message]) -> Message:
    return {"object": "list", "data": items}


def model(way: Route) -> Message:
    return {"id": way.name, "object": "model", "created": 0, "owned_by": way.engine}


def conversation(held: Held) -> Message:
    profile, usage = held.session.profile, held.session.state.knowledge.usage
    return {
        "id": profile.id,
        "object": "session",
        "key": held.conversation.session_key,
        "name": profile.name,
        "model": held.conversation.model,
        "engine": profile.agent_id,
        "cwd": profile.cwd,
        "status": held.session.doing,
        "created": int(profile.created_at.timestamp()),
        "turns": held.session.turns.last,
        "tokens_in": usage.get("inputTokens"),
        "tokens_out": usage.get("outputTokens"),
        "cached_tokens": usage.get("cachedTokens", 0),
        "context_percent": usage.get("contextPercent"),
        "cost_usd": usage.get("costUsd"),
    }
