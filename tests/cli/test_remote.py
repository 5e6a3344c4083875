"""Where a token may travel. Making a Remote connects to nothing."""

import pytest

from conductor.cli.remote import Remote
from conductor.errors import Invalid


def test_a_token_goes_in_the_clear_only_to_this_machine_or_when_told_to():
    for base in ("http://localhost:1", "http://127.0.0.1", "http://[::1]:1", "https://box.invalid"):
        Remote(base, "token", insecure=False)
    for base in ("http://box.invalid", "http://localhost.invalid", "http://localhost@box.invalid"):
        with pytest.raises(Invalid, match="in the clear"):
            Remote(base, "token", insecure=False)
        Remote(base, "token", insecure=True)


def test_a_bad_address_or_token_is_named():
    for base in ("localhost:8080", "ftp://localhost", "http://", "http://localhost:port"):
        with pytest.raises(Invalid, match="--server must be"):
            Remote(base, "token", insecure=False)
    with pytest.raises(Invalid, match="CONDUCTOR_WORKBENCH_TOKEN"):
        Remote("http://localhost", "", insecure=False)
