"""An image that a viewer pastes or drops. It is kept with the session, outside any repository."""

import re
import secrets
import shlex
from pathlib import Path

from conductor.errors import Invalid, Limited, TooLarge, Unavailable
from conductor.paths import write_private

MAX_IMAGE_BYTES = 10 * 1024 * 1024
MAX_IMAGES = 100

_SIGNATURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"(?s)RIFF....WEBP",
}


class Upload:
    """The pieces of one image. Once it is too large, the rest are only counted."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._size = 0

    def add(self, piece: bytes) -> None:
        self._size += len(piece)
        if self._size <= MAX_IMAGE_BYTES:
            self._data += piece

    def store(self, folder: Path) -> str:
        """Blocks. Returns what to paste: a paste that is only an image's path attaches it."""
        if self._size > MAX_IMAGE_BYTES:
            raise TooLarge("image_too_large", f"An image is at most {MAX_IMAGE_BYTES >> 20} MiB.")
        kinds = [kind for kind, start in _SIGNATURES.items() if re.match(start, self._data)]
        if not kinds:
            raise Invalid("not_an_image", "That is not a PNG, JPEG, GIF or WebP image.")
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            if len(list(folder.iterdir())) >= MAX_IMAGES:
                raise Limited("too_many_images", f"A session keeps at most {MAX_IMAGES} images.")
            path = folder / f"{secrets.token_hex(4)}.{kinds[0]}"
            write_private(path, bytes(self._data))
        except OSError as error:
            raise Unavailable("not_saved", f"The image was not stored: {error.strerror}.") from None
        return shlex.quote(str(path))
