"""What a viewer is told of the agent's state, and what it may ask to have typed."""

from conductor import protocol
from conductor.errors import ConductorError, Invalid
from conductor.protocol import Message
from conductor.session.minder import Minder
from conductor.session.state import State
from conductor.session.typist.images import Upload
from conductor.terminal.folder import KeeperFolder

REQUESTS = ("answer", "submit", "prompt", "image")
PREVIEW_CHARS = 200


def attention_frame(state: State) -> bytes:
    attention = state.attention
    waiting = [
        {
            "id": prompt.id,
            "text": protocol.plain(prompt.text, PREVIEW_CHARS),
            "obstacle": prompt.obstacle,
        }
        for prompt in state.knowledge.prompts
        if prompt.stage == "waiting"
    ]
    return protocol.control(
        "attention",
        state=attention.state,
        message=attention.message,
        words=attention.words,
        subject=attention.subject,
        questionId=attention.question_id,
        choices=[{"label": label} for label in attention.choices],
        dialog=attention.dialog,
        prompts=waiting,
    )


async def serve(
    minder: Minder, folder: KeeperFolder, request: Message, upload: Upload, by: str
) -> bytes:
    """Do one of the REQUESTS. Returns the frame that says how it went."""
    outcome = "done"
    try:
        match request["t"], request.get("action"):
            case "answer", _:
                choice = protocol.whole_number({"choice": None} | request, "choice")
                await minder.answer(protocol.text(request, "questionId"), choice, by)
            case "submit", _:
                outcome = await minder.submit(protocol.text(request, "text"), by)
            case "image", _:
                await minder.attach_image(upload, folder.path / "images")
            case _, "send":
                await minder.prompts.hurry(protocol.text(request, "prompt"))
            case _, "discard":
                await minder.prompts.discard(protocol.text(request, "prompt"), by)
            case _:
                raise Invalid("bad_frame", '"action" must be "send" or "discard".')
    except ConductorError as error:
        failure = {"code": error.code, "message": error.message}
        return protocol.control("result", id=request.get("id"), error=failure)
    return protocol.control("result", id=request.get("id"), outcome=outcome)
