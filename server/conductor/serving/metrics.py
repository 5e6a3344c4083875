"""What a server tells Prometheus. No label holds a name, an id or an address."""

import collections
from collections.abc import Callable, Iterator
from functools import partial
from typing import get_args

import prometheus_client as prometheus
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from conductor import __version__
from conductor.crews.runs import Runs
from conductor.hub.events import Events
from conductor.hub.sessions import Sessions
from conductor.session.attention.statuses import AttentionState
from conductor.session.state import Kind, Status
from conductor.switchyard.exchange import Exchange

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
REQUEST_BUCKETS_S = (0.005, 0.025, 0.1, 0.5, 2.5, 10)

prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        build = prometheus.Info("conductor_build", "The release.", registry=registry)
        build.info({"version": __version__})
        self.requests = prometheus.Counter(
            "conductor_http_requests",
            "Requests that were answered.",
            ["method", "route", "status"],
            registry=registry,
        )
        self.request_seconds = prometheus.Histogram(
            "conductor_http_request_seconds",
            "The time until an answer began.",
            buckets=REQUEST_BUCKETS_S,
            registry=registry,
        )
        self.sockets = prometheus.Gauge(
            "conductor_websockets", "WebSockets that are open.", registry=registry
        )

    def text(self) -> bytes:
        return prometheus.generate_latest(self._registry)

    def watch_workbench(self, sessions: Sessions, runs: Runs, events: Events) -> None:
        self._registry.register(_AtEachScrape(partial(_of_workbench, sessions, runs)))
        counted = prometheus.Counter(
            "conductor_events", "Entries of the event stream.", ["type"], registry=self._registry
        )
        events.listeners.append(lambda event: counted.labels(event.activity.type).inc())

    def watch_switchyard(self, exchange: Exchange) -> None:
        self._registry.register(_AtEachScrape(partial(_of_switchyard, exchange)))


class _AtEachScrape:
    def __init__(self, read: Callable[[], Iterator[Metric]]) -> None:
        self._read = read

    def collect(self) -> Iterator[Metric]:
        return self._read()


def _of_workbench(sessions: Sessions, runs: Runs) -> Iterator[Metric]:
    listed = collections.Counter((each.profile.kind, each.state.status) for each in sessions)
    family = GaugeMetricFamily("conductor_sessions", "Listed sessions.", labels=["kind", "status"])
    for kind in get_args(Kind):
        for status in get_args(Status):
            family.add_metric([kind, status], listed[kind, status])
    yield family
    states = collections.Counter[str](each.state.attention.state for each in sessions.running)
    family = GaugeMetricFamily("conductor_attention", "Running sessions.", labels=["state"])
    for state in get_args(AttentionState):
        family.add_metric([state], states[state])
    yield family
    viewers = sum(each.viewers for each in sessions)
    yield GaugeMetricFamily("conductor_viewers", "Viewers of all sessions.", viewers)
    yield GaugeMetricFamily("conductor_runs", "Runs that are live.", len(runs.live))


def _of_switchyard(exchange: Exchange) -> Iterator[Metric]:
    """This replica's own share, so that a sum over the replicas is the whole."""
    hosts = exchange.directory.connected_here
    gauges = {
        "hosts": ("Hosts that are connected.", len(hosts)),
        "sessions": ("What they publish.", sum(len(host.publications) for host in hosts)),
        "viewers": ("Viewers of those, on the relay.", exchange.viewers),
        "peers": ("Other replicas that this one hears.", len(exchange.peers)),
    }
    for name, (meaning, value) in gauges.items():
        yield GaugeMetricFamily(f"conductor_switchyard_{name}", meaning, value)
    yield CounterMetricFamily(
        "conductor_switchyard_relayed_bytes", "Relayed, both ways.", exchange.relayed.ever
    )
    refusals = CounterMetricFamily(
        "conductor_switchyard_refusals", "What a limit has refused.", labels=["code"]
    )
    for code, count in exchange.refusals.items():
        refusals.add_metric([code], count)
    yield refusals
    up = GaugeMetricFamily("conductor_switchyard_up", "1 while it answers.", labels=["service"])
    for name, service in exchange.services.items():
        up.add_metric([name], not service.problem)
    yield up
