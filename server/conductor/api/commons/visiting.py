"""From a request's query and token to a Visit."""

import re
from typing import Annotated

from fastapi import Depends, Query
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from conductor.commons.identities import Identities, Rungs
from conductor.commons.visit import Actor, Visit
from conductor.errors import Invalid
from conductor.serving.parts import Director, TheCommons, TheVoice, part

Id = Annotated[str, Field(max_length=200)]


class Whence(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    cwd: str = Field("", description="A directory of the checkout. Relative paths start there.")
    repo: str = Field("", description="A repository's id, for a caller that is in no checkout.")
    session: Id = Field("", description="Who the caller says that it is.")
    harness_session: Id = Field("", description="Its harness's own id for it.")
    conductor_session: Id = Field("", description="An agent's token says this by itself.")
    terminal: Id = ""
    harness: Id = ""


async def _visit(
    whence: Annotated[Whence, Query()],
    caller: Director,
    voice: TheVoice,
    commons: TheCommons,
    identities: Annotated[Identities, part(Identities)],
) -> Visit:
    if whence.repo:
        place = commons.places.named(whence.repo)
    elif whence.cwd.startswith("/"):
        place = await commons.places.locate(whence.cwd)
    else:
        raise Invalid("no_repository", "Give `cwd`, as an absolute path, or else `repo`.")
    rungs = Rungs(whence.session, whence.harness_session, whence.conductor_session, whence.terminal)
    if re.search(r"[\x00-\x1f\x7f-\x9f]", "".join((*rungs, whence.harness))):
        raise Invalid("bad_identity", "A session's id or name must not hold control characters.")
    actor = identities.identify(caller, place, rungs, whence.harness)
    if not actor and caller.sign_in:
        actor = Actor.person(voice)
    visit = Visit(place, actor, "" if whence.repo else whence.cwd)
    await commons.reunite(visit)
    return visit


Visiting = Annotated[Visit, Depends(_visit)]
