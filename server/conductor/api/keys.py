"""Named API keys, which reach /v1 and nothing else."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import Field

from conductor.api.bodies import Answer, Request, Text
from conductor.gateway.keys import ApiKey, KeyMode
from conductor.serving.parts import Owner, TheGateway, owner_only

router = APIRouter(prefix="/keys", tags=["keys"], dependencies=[owner_only])


class NewKey(Request):
    name: str
    cwd: Text = ""
    permission_mode: KeyMode = "plan"


class KeyAnswer(Answer):
    id: str
    name: str
    cwd: str
    permission_mode: str
    ending: str = Field(description="The last characters of the key.")
    created_at: datetime
    used_at: datetime | None


class MadeKey(KeyAnswer):
    key: str = Field(description="Told only this once.")


class KeyList(Answer):
    keys: list[KeyAnswer]


def _answer(key: ApiKey) -> KeyAnswer:
    return KeyAnswer(**vars(key), permission_mode=key.mode)


@router.post("", status_code=201)
async def create_key(body: NewKey, owner: Owner, gateway: TheGateway) -> MadeKey:
    """An API key for `/v1`, whose agents work in `cwd` with that permission mode."""
    made = gateway.keys.create(body.name, body.cwd, body.permission_mode, anywhere=owner.local)
    key, secret = await made
    return MadeKey(**dict(_answer(key)), key=secret)


@router.get("")
async def list_keys(gateway: TheGateway) -> KeyList:
    """The API keys, oldest first, without their secrets."""
    return KeyList(keys=[*map(_answer, gateway.keys)])


@router.delete("/{key_id}")
async def revoke_key(key_id: str, gateway: TheGateway) -> KeyAnswer:
    """Revoke a key, by its id or name, and stop its conversations."""
    key = gateway.keys.get(key_id)
    await gateway.revoke(key)
    return _answer(key)
