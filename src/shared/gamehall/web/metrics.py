"""`/metrics`. Values are read from the servers when someone asks, so counting costs them little."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import prometheus_client
import trio
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, SummaryMetricFamily
from prometheus_client.registry import Collector

from gamehall.net.gate import Gate
from gamehall.storage.database import Database
from gamehall.web.http import Response

_LAG_INTERVAL = 0.25
_LAG_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"gamehall_{name}", meaning, value)


def counter(name: str, meaning: str, value: float) -> Metric:
    return CounterMetricFamily(f"gamehall_{name}", meaning, value)


def counters(name: str, meaning: str, label: str, values: Mapping[str, int]) -> Metric:
    family = CounterMetricFamily(f"gamehall_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def gate_metrics(service: str, gate: Gate) -> Iterator[Metric]:
    yield gauge(f"{service}_connections", "Open connections.", len(gate.connections))
    yield counters(f"{service}_dropped_clients", "Clients refused or shed.", "reason", gate.dropped)


def commit_metric(service: str, database: Database) -> Metric:
    return SummaryMetricFamily(
        f"gamehall_{service}_commit_seconds",
        "Time taken by commits to the records.",
        count_value=database.commits,
        sum_value=database.commit_seconds,
    )


class Metrics(Collector):
    def __init__(self, gather: Callable[[], Iterable[Metric]]) -> None:
        self._gather = gather
        self._registry = prometheus_client.CollectorRegistry()
        self._registry.register(self)
        prometheus_client.ProcessCollector(registry=self._registry)
        self._lag = prometheus_client.Histogram(
            "gamehall_event_loop_lag_seconds",
            "How late a sleeping task wakes.",
            buckets=_LAG_BUCKETS,
            registry=self._registry,
        )

    def collect(self) -> Iterable[Metric]:
        return self._gather()

    def response(self) -> Response:
        return Response(prometheus_client.generate_latest(self._registry), _CONTENT_TYPE)

    async def measure_lag(self) -> None:
        while True:
            due = trio.current_time() + _LAG_INTERVAL
            await trio.sleep_until(due)
            self._lag.observe(trio.current_time() - due)
