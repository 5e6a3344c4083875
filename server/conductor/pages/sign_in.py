"""Signing in and out."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from starlette.responses import JSONResponse

from conductor.auth.devices import device_of
from conductor.auth.sign_ins import LIFETIME
from conductor.errors import Unauthorized
from conductor.pages.rendering import page
from conductor.serving.addresses import url
from conductor.serving.guard import cookie_for, is_over_tls
from conductor.serving.parts import Owner, Presented, TheGate, TheInstance, TheSignIns

router = APIRouter()


async def _signed_in(presented: Presented, sign_ins: TheSignIns, gate: TheGate) -> None:
    if not sign_ins.find(presented.cookie):
        gate.identify(presented).require_owner()


# For whole pages, which a browser fetches with its cookie alone. They must hold no secret.
signed_in = Depends(_signed_in)


def _is_https(request: Request) -> bool:
    return is_over_tls(request.scope) or request.headers.get("origin", "").startswith("https:")


@router.get("/sign-in")
async def sign_in_page(request: Request) -> Response:
    return page(request, "sign-in.html")


@router.post("/sign-in")
async def sign_in(
    request: Request,
    presented: Presented,
    gate: TheGate,
    sign_ins: TheSignIns,
    instance: TheInstance,
    token: Annotated[str, Form()] = "",
    code: Annotated[str, Form()] = "",
) -> Response:
    if code and not sign_ins.codes.redeem(code, device_of(presented.user_agent)):
        raise Unauthorized(
            "bad_code",
            "That code is mistyped, was used or has expired. "
            "Make another under Settings, or run `conductor open` again.",
        )
    if not code:
        gate.identify(replace(presented, token=token.strip())).require_owner()
    # Open tabs of this browser would be left with a key that no longer fits the cookie.
    if (current := sign_ins.find(presented.cookie)) and sign_ins.has_key(current, presented.key):
        return JSONResponse({"key": presented.key})
    secrets = await sign_ins.create(presented.user_agent)
    response = JSONResponse({"key": secrets.key})
    response.set_cookie(
        cookie_for(request.scope, instance.cookie_name),
        secrets.cookie,
        max_age=int(LIFETIME.total_seconds()),
        path=url(request, "/"),
        secure=_is_https(request),
        httponly=True,
        samesite="lax",
    )
    return response


@router.post("/sign-out")
async def sign_out(
    request: Request, owner: Owner, sign_ins: TheSignIns, instance: TheInstance
) -> Response:
    if owner.sign_in:
        await sign_ins.end(owner.sign_in)
    response = Response(status_code=204, headers={"HX-Redirect": url(request, "/sign-in")})
    name = cookie_for(request.scope, instance.cookie_name)
    response.delete_cookie(name, path=url(request, "/"), secure=_is_https(request))
    return response
