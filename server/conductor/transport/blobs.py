"""The two halves of a paste invite: JSON, deflated, as text that survives a messenger."""

import json
import re
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode

from conductor.errors import Invalid, TooLarge
from conductor.protocol import Message

PREFIX = "cpi1."
MAX_BLOB_CHARS = 8192
MAX_SDP_BYTES = 7000  # it must fit a control frame


def pack(kind: str, **fields: str) -> str:
    packed = zlib.compress(json.dumps({"type": kind, **fields}).encode(), wbits=-15)
    return PREFIX + urlsafe_b64encode(packed).decode().rstrip("=")


def unpack_offer(blob: str) -> str:
    """Its SDP. White space, and quotes around it, are ignored."""
    if len(blob) > MAX_BLOB_CHARS:
        raise TooLarge("bad_invite", f"A paste invite is at most {MAX_BLOB_CHARS} characters.")
    text = re.sub(r"\s", "", blob).strip("\"'`\ufeff")
    if not text.startswith(PREFIX):
        raise Invalid("bad_invite", f'That is not a paste invite, which begins with "{PREFIX}".')
    if not isinstance((fields := _inflated(text.removeprefix(PREFIX))).get("sdp"), str):
        raise Invalid(
            "bad_invite", "That invite is damaged or incomplete. Ask for the whole of it."
        )
    if fields.get("type") != "offer":
        raise Invalid("bad_invite", "That is an answer, not an invite. It goes back to the viewer.")
    return str(fields["sdp"])


def _inflated(text: str) -> Message:
    try:
        packed = urlsafe_b64decode(text + "==")
        fields = json.loads(zlib.decompressobj(-15).decompress(packed, MAX_SDP_BYTES))
    except (ValueError, RecursionError, zlib.error):
        return {}
    return fields if isinstance(fields, dict) else {}
