"""What replicas say to each other: the news on a line, and all that a broker can pass on."""

import asyncio
import math
from contextlib import suppress

import pytest
import redis

from conductor.api.switchyard import list_published, status
from conductor.errors import Invalid, TooLarge
from conductor.settings import Settings
from conductor.switchyard.broker import Broker, Line
from conductor.switchyard.exchange import Exchange
from conductor.switchyard.replicas import Followed
from conductor.transport.channel import Disconnected
from tests.fuzz.test_hosts_frames import CLOSING, ENVELOPES, ID, LISTING, pages_work
from tests.support.frames import damaged
from tests.support.fuzz import Mutator, control, rounds, trying
from tests.support.hosting import HOST_TOKEN, publish, register, visit
from tests.support.replicas import Postgres, Redis, Yard, reports
from tests.support.waiting import PATIENCE_S, eventually, finished

HOST, ADDRESS, TIME = "a" * 32, "192.0.2.1", "2026-01-01T00:00:00Z"
JOIN = {"t": "join", "host": HOST, "machine": "m", "subscriber": ADDRESS, "since": TIME}
PUBLISH = {"t": "publish", "host": HOST, "key": ID, "listing": LISTING}
PUBLISH |= {"createdAt": TIME, "viewers": 1}
BEAT = {"t": "beat", "viewers": 1, "relayedBytes": 1, "used": {ADDRESS: [1, 0, 0, 64.5, 0]}}
NEWS = [
    *[JOIN, JOIN | {"host": "b" * 32}, PUBLISH, BEAT] * 2,
    {"t": "withdraw", "host": HOST, "key": ID},
    {"t": "leave", "host": HOST},
    *CLOSING,
]
ODD = [
    JOIN | {"host": f"{HOST}\n"},
    JOIN | {"since": TIME.removesuffix("Z")},
    JOIN | {"since": "2026-01-02T00:00:00Z", "machine": "\ud800"},
    PUBLISH | {"createdAt": TIME.removesuffix("Z")},
    BEAT | {"used": {ADDRESS: [math.nan]}},
]


class Heard:
    """A line from another replica, with a broker that is never connected."""

    def __init__(self, exchange):
        unused = redis.asyncio.Connection()
        self.line = Line(Broker(unused, unused), b"p" * 16, b"l" * 16)
        self.task = asyncio.create_task(Followed(exchange, self.line).run())

    async def tell(self, *frames):
        for frame in frames:
            self.line.mailbox.put(frame)
        while self.line.mailbox.held_bytes and not self.task.done():
            await asyncio.sleep(0)

    async def end(self):
        self.line.close()
        with suppress(Disconnected, Invalid, TooLarge):
            await self.task


@rounds(100, 5000)
def test_whatever_a_replica_says_can_be_shown_and_goes_with_its_line(rounds, tmp_path):
    mutator, exchange = Mutator("news"), Exchange(Settings.model_validate({"dataDir": tmp_path}))

    async def hear(frames):
        sound, other = Heard(exchange), Heard(exchange)
        await sound.tell(control(JOIN), control(PUBLISH))
        await other.tell(*frames)
        assert (await status(exchange)).model_dump_json()
        assert (await list_published(exchange)).model_dump_json()
        assert all(each.created_at.tzinfo for each in exchange.directory)
        debts = (bucket._level for bucket in exchange.allowances.of(ADDRESS).buckets)
        assert all(map(math.isfinite, debts)), "or that address would never be let in again"
        await other.end()
        assert [each.id for each in exchange.directory] == [f"{HOST}.{ID}"]
        await sound.end()
        allowance = exchange.allowances.of(ADDRESS)
        assert (exchange.directory.hosts, exchange.directory.published) == ([], 0)
        assert not exchange.peers
        assert (allowance.hosts, allowance.sessions) == (0, 0)

    before = [control(JOIN | {"since": "2026-01-02T00:00:00Z"}), control(PUBLISH)]
    for frame in [*map(control, ODD), *(damaged(mutator, NEWS, ENVELOPES) for _ in range(rounds))]:
        for frames in ([frame, control(PUBLISH)], [*before, frame]):
            with trying(frames):
                finished(hear(frames))


@pytest.mark.full
def test_a_replica_goes_on_relaying_whatever_its_broker_passes_on(tmp_path):
    mutator, topic = Mutator("broker"), b"conductor:1:0:"
    with (
        Postgres() as database,
        Redis() as broker,
        Yard(tmp_path, database, broker) as yard,
        redis.Redis.from_url(broker.url) as telling,
        telling.pubsub(ignore_subscribe_messages=True) as listening,
    ):
        one, two = yard.pair()
        publish(host := register(one, HOST_TOKEN), 0)
        reports(two, sessions=1)
        viewer, head = visit(two, host)
        replicas = [name.removeprefix(topic) for name in telling.pubsub_channels(topic + b"?*")]
        address = f"{host.id}.{ID}"
        requests = [{"t": "open", "circuit": 2, "id": address, "tag": "0" * 32}, *CLOSING]
        requests += [{"t": "unpublished", "id": f"{HOST}.{ID}"}, {"t": "beat"}]

        for number in range(100):
            us, them = b"%016x" % number, mutator.choice(replicas)
            listening.subscribe(topic + us)
            eventually(lambda us=us: telling.pubsub_numsub(topic + us)[0][1])
            telling.publish(topic + them, (dialed := us + b"l" * 16))
            while not (message := listening.get_message(timeout=PATIENCE_S)) or (
                len(message["data"]) != 32  # which is how it dials us in its turn
            ):
                pass
            answered = us + message["data"][16:]
            given = [
                *(answered + control(each) for each in (JOIN, PUBLISH)),
                *(answered + damaged(mutator, NEWS, ENVELOPES) for _ in range(3)),
                *(dialed + damaged(mutator, requests, ENVELOPES) for _ in range(3)),
                *(mutator.data(each) for each in (us, dialed, answered)),
                us[: number % 16],
            ]
            with trying(given):
                for each in given:
                    telling.publish(topic + mutator.choice((them, them, b"")), each)
                host.socket.send(head + (words := mutator.randbytes(9)))
                assert viewer.socket.recv(PATIENCE_S) == words
                for replica in (one, two):
                    pages_work(replica, "/", "/api/sessions", "/api/switchyard/status")
            listening.reset()
        for replica in (one, two):
            reports(replica, replicas=2, hosts=1, sessions=1, viewers=1, problems=[])
