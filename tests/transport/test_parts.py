"""The parts of the transports that need no network."""

import hmac
import random
import time
import zlib
from base64 import b64decode, urlsafe_b64encode

import pytest

from conductor import settings
from conductor.errors import ConductorError, Invalid
from conductor.transport import blobs, endpoints, ice
from conductor.transport.buckets import Bucket


def test_a_blob_survives_a_messenger_and_a_damaged_one_is_named():
    chance, sdp = random.Random(1), "v=0\r\n" + "a=candidate:1 1 udp 1 10.0.0.1 9 typ host\r\n" * 9
    blob = blobs.pack("offer", sdp=sdp)
    assert blobs.unpack_offer(f' "{blob[:30]}\r\n{blob[30:]}" ') == sdp
    bomb = "cpi1." + urlsafe_b64encode(zlib.compress(b" " * 3_000_000, wbits=-15)).decode()
    named = {"": "begins with", blob[:-20]: "damaged", bomb: "damaged", blob * 200: "at most"}
    for bad, words in (named | {blobs.pack("answer", sdp=sdp): "an answer"}).items():
        with pytest.raises(ConductorError, match=words):
            blobs.unpack_offer(bad)
    outcomes = set()
    for _ in range(500):
        at = chance.randrange(len(blob))
        try:
            outcomes.add(
                type(blobs.unpack_offer(blob[:at] + chr(chance.randrange(300)) + blob[at + 1 :]))
            )
        except Invalid as error:
            outcomes.add(error.code)
    assert outcomes == {str, "bad_invite"}


def test_only_this_machine_is_reached_in_the_clear():
    for url in ("http://localhost:1/", "ws://127.9.9.9", "http://[::1]:8080", "https://a.test/sub"):
        assert endpoints.checked(url, insecure=False) == url.replace("ws", "http").rstrip("/")
    for url in ("http://10.0.0.1", "ws://localhost.a.test", "http://127.0.0.1@a.test"):
        with pytest.raises(Invalid, match="in the clear"):
            endpoints.checked(url, insecure=False)
        assert endpoints.invite(f"{url}/join/x#y") is None
    assert endpoints.invite("https://a.test/join/x#y") == "conductor://a.test/join/x#y"


def test_turn_credentials_expire_and_are_not_among_the_open_servers(tmp_path):
    variables = {"ICE_SERVERS": "stun:a.test", "TURN_URLS": "turn:a.test", "TURN_SECRET": "s"}
    environ = {f"CONDUCTOR_{name}": value for name, value in variables.items()}
    chosen = settings.load(None, {"dataDir": str(tmp_path)}, environ)
    assert ice.open_servers(chosen) == [{"urls": ["stun:a.test"]}]
    _, turn = servers = ice.all_servers(chosen)
    assert int(turn["username"].partition(":")[0]) == pytest.approx(time.time() + 3600, abs=60)
    assert b64decode(turn["credential"]) == hmac.digest(b"s", turn["username"].encode(), "sha1")
    assert ice.understood([*servers, {"urls": ["http://a.test"]}, 7]) == servers


def test_a_bucket_passes_its_burst_and_then_its_rate(monkeypatch):
    clock = [0.0]

    async def sleep(seconds):
        clock[0] += seconds

    async def spend_all():
        bucket, chance, spent = Bucket(100, 1000, lambda: clock[0]), random.Random(2), 0
        while spent < 20_000:
            await bucket.spend(amount := chance.randrange(300))
            spent += amount
            assert clock[0] == pytest.approx(max(spent - 1000, 0) / 100)

    monkeypatch.setattr("conductor.transport.buckets.asyncio.sleep", sleep)
    with pytest.raises(StopIteration):
        spend_all().send(None)
