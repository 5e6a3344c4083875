"""A run's page and its buttons."""

from collections import defaultdict
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from conductor.crews.control import Reception
from conductor.crews.launching import Launched
from conductor.pages.crews.draft import Row
from conductor.pages.landing import tidy_report
from conductor.pages.launch import TheChoices
from conductor.pages.regions import TheRegions
from conductor.pages.rendering import page
from conductor.pages.replies import go_to, say, show_page
from conductor.pages.sign_in import signed_in
from conductor.pages.view import RunTab, View
from conductor.serving.addresses import Addresses
from conductor.serving.parts import (
    OwnedRun,
    TheAddresses,
    TheControl,
    TheLaunching,
    TheRuns,
    TheVoice,
)

router = APIRouter(prefix="/runs/{run_id}")


def after_launch(
    request: Request, addresses: Addresses, launched: Launched, *, opens: bool = True
) -> Response:
    response = go_to(request, f"/runs/{launched.run.id}") if opens else say("Launched")
    if launched.view_link:
        response.headers["X-Conductor-View-Link"] = addresses.link_url(request, launched.view_link)
    return response


@router.get("", dependencies=[signed_in])
async def run_page(
    request: Request,
    run_id: str,
    runs: TheRuns,
    control: TheControl,
    regions: TheRegions,
    tab: RunTab = "tiles",
) -> Response:
    control.recount(run := runs.get(run_id))
    return await show_page(request, regions, View(page="run", run=run.id, tab=tab), run=run)


@router.post("/offer/{answer}")
async def answer_offer(
    request: Request, answer: Literal["open", "dismiss"], run: OwnedRun, runs: TheRuns
) -> Response:
    run.offered = False
    await runs.save(run)
    return go_to(request, f"/runs/{run.id}") if answer == "open" else say("")


@router.post("/stop")
async def stop(run: OwnedRun, control: TheControl) -> Response:
    await control.stop(run)
    return say("Stopped. Its worktrees stay" if run.place else "Stopped")


@router.post("/resume")
async def resume_as_new(
    request: Request, run: OwnedRun, launching: TheLaunching, addresses: TheAddresses
) -> Response:
    return after_launch(request, addresses, await launching.resume_as_new(run))


@router.post("/tidy")
async def tidy(request: Request, run: OwnedRun, control: TheControl) -> Response:
    return tidy_report(request, await control.tidy(run))


@router.get("/members")
async def member_dialog(request: Request, run: OwnedRun, choices: TheChoices) -> Response:
    return page(request, "dialogs/member.html", run=run, choices=choices)


@router.post("/members")
async def add_member(request: Request, run: OwnedRun, control: TheControl) -> Response:
    names = {str(index): member.name for index, member in enumerate(run.members)}
    member = await control.add(run, Row.read(await request.form(), "new").as_json(names))
    return say(f"{member.name} has joined the run")


@router.post("/members/{name}/start", status_code=204)
async def start_member(name: str, run: OwnedRun, control: TheControl) -> None:
    await control.start(run, run.member(name))


@router.post("/members/{name}/resume")
async def resume_member(name: str, run: OwnedRun, control: TheControl) -> Response:
    session = await control.resume(run, run.member(name))
    return say("Resumed" if session.state.knowledge.conversation.continued else "Started anew")


@router.post("/broadcast")
async def broadcast(
    run: OwnedRun,
    control: TheControl,
    by: TheVoice,
    to: Annotated[list[str], Form()],
    text: Annotated[str, Form()] = "",
) -> Response:
    return say(_reported(await control.broadcast(run, text, to, by)))


def _reported(receptions: list[Reception]) -> str:
    sentences = {
        "taken": "Sent to {}.",
        "queued": "Waiting to be typed into {}.",
        "unconfirmed": "Typed into {}, and not seen to be taken.",
        None: "Skipped {}.",
    }
    names: dict[str | None, list[str]] = defaultdict(list)
    for member, outcome, reason in receptions:
        names[outcome].append(f"{member} ({reason.rstrip('.')})" if reason else member)
    return " ".join(
        sentence.format(", ".join(names[outcome]))
        for outcome, sentence in sentences.items()
        if outcome in names
    )
