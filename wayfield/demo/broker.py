"""librdkafka's mock cluster: a Kafka broker inside this process.

It keeps only 5 MB a partition and has no admin API, so topics are made through its C calls. For the demo only.
"""

import ctypes
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from typing import Any

from confluent_kafka import cimpl

_library = ctypes.CDLL(cimpl.__file__)  # symbols are found in the librdkafka that it links to
_PRODUCER = 0  # Derived: librdkafka's RD_KAFKA_PRODUCER


def _call(name: str, returns: Any, *arguments: Any) -> Any:
    function = getattr(_library, f"rd_kafka_{name}")
    function.restype = returns
    return function(*arguments)


@contextmanager
def embedded_broker(partitions: Mapping[str, int]) -> Iterator[str]:
    """Start a broker on loopback with these topics, and give its HOST:PORT."""
    problem = ctypes.create_string_buffer(512)
    room = c_size_t(len(problem))
    config = c_void_p(_call("conf_new", c_void_p))
    _call("conf_set", c_int, config, b"log_level", b"2", problem, room)
    client = c_void_p(_call("new", c_void_p, _PRODUCER, config, problem, room))
    cluster = c_void_p(_call("mock_cluster_new", c_void_p, client, 1) if client else None)
    if not cluster:
        raise OSError(f"Cannot start the embedded broker. {problem.value.decode()}")
    try:
        _call("mock_group_initial_rebalance_delay_ms", None, cluster, 0)
        for topic, count in partitions.items():
            _call("mock_topic_create", c_int, cluster, topic.encode(), count, 1)
        yield _call("mock_cluster_bootstraps", c_char_p, cluster).decode()
    finally:
        _call("mock_cluster_destroy", None, cluster)
        _call("destroy", None, client)
