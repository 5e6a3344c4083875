"""A browser's own Web Push subscription."""

from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends
from pydantic import AfterValidator, BaseModel, Field

from conductor.auth.sign_ins import SignIn
from conductor.errors import Forbidden
from conductor.hub.push.pusher import EVENTS, Pusher
from conductor.hub.push.subscriptions import Subscription
from conductor.serving.parts import Owner, owner_only, part

MAX_ENDPOINT_CHARS = 2048

router = APIRouter(prefix="/push")

ThePusher = Annotated[Pusher, part(Pusher)]


async def _browser(owner: Owner) -> SignIn:
    if not owner.sign_in:
        raise Forbidden("forbidden", "Only a signed-in browser has a push subscription.")
    return owner.sign_in


Browser = Annotated[SignIn, Depends(_browser)]


def _web_address(endpoint: str) -> str:
    parts = urlsplit(endpoint)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an https:// address")
    return endpoint


class Keys(BaseModel):
    p256dh: str = Field(pattern=r"^[A-Za-z0-9_-]{87}=?$")
    auth: str = Field(pattern=r"^[A-Za-z0-9_-]{22}(==)?$")


class Wish(BaseModel):
    """A PushSubscription's JSON, and the events that the browser routes to a notification."""

    endpoint: Annotated[
        str, Field(pattern="^[!-~]+$", max_length=MAX_ENDPOINT_CHARS), AfterValidator(_web_address)
    ]
    keys: Keys
    events: list[str]


def _state(browser: SignIn, pusher: Pusher) -> dict[str, bool]:
    return {"on": pusher.subscriptions.of(browser.id) is not None}


@router.post("/key", dependencies=[owner_only])
async def key(pusher: ThePusher) -> dict[str, str]:
    """The first call makes it."""
    return {"key": await pusher.courier.public_key()}


@router.get("")
async def state(browser: Browser, pusher: ThePusher) -> dict[str, bool]:
    return _state(browser, pusher)


@router.put("")
async def subscribe(wish: Wish, browser: Browser, pusher: ThePusher) -> dict[str, bool]:
    subscription = Subscription(
        sign_in_id=browser.id,
        endpoint=wish.endpoint,
        p256dh=wish.keys.p256dh,
        auth=wish.keys.auth,
        events=[event for event in EVENTS if event in wish.events],
    )
    await pusher.subscribe(subscription)
    return _state(browser, pusher)


@router.delete("")
async def unsubscribe(browser: Browser, pusher: ThePusher) -> dict[str, bool]:
    await pusher.subscriptions.drop(browser.id)
    return _state(browser, pusher)


@router.post("/test")
async def send_test(browser: Browser, pusher: ThePusher) -> dict[str, bool]:
    await pusher.test(browser.id)
    return _state(browser, pusher)
