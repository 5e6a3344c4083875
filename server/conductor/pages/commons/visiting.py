"""The person on a Commons page, who is in no checkout and writes under their own name."""

from typing import Annotated

from fastapi import Depends, Request, Response

from conductor.commons.visit import Actor, Visit
from conductor.pages.rendering import page
from conductor.serving.parts import Owner, TheCommons, TheVoice


async def _visit(repo: str, _: Owner, name: TheVoice, commons: TheCommons) -> Visit:
    return Visit(commons.places.named(repo), Actor.person(name))


Person = Annotated[Visit, Depends(_visit)]


def ask(request: Request, heading: str, verb: str, label: str, limit: int, **more: str) -> Response:
    """A dialog for one line, which it posts to the same address, named by its label."""
    words = {"heading": heading, "verb": verb, "label": label, "value": "", "note": ""} | more
    return page(request, "dialogs/commons.html", address=request.url.path, limit=limit, **words)
