"""An answer that a browser saves as a file."""

from starlette.responses import Response


def as_file(name: str, text: str, media_type: str = "text/markdown") -> Response:
    """`name` is not escaped, so it must be one of our own making."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(text, headers=headers, media_type=media_type)
