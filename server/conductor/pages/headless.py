"""The buttons that only a headless session has."""

from fastapi import APIRouter

from conductor.serving.parts import TheHeadless, TheVoice, owner_only

router = APIRouter(prefix="/sessions/{session_id}", dependencies=[owner_only])


@router.post("/take-over", status_code=204)
async def take_over(session_id: str, headless: TheHeadless, by: TheVoice) -> None:
    await headless.get(session_id).takeover.ask(by)


@router.post("/hand-back", status_code=204)
async def hand_back(session_id: str, headless: TheHeadless) -> None:
    await headless.get(session_id).takeover.hand_back()


@router.post("/cancel", status_code=204)
async def cancel(session_id: str, headless: TheHeadless) -> None:
    await headless.get(session_id).turns.cancel()
