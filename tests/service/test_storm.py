"""Many faults in a row. For the long version, on 50 cameras:

WAYFIELD_FAULTS=100 WAYFIELD_FAULT_SEED=1 pytest -s tests/service/test_storm.py -k lose_nothing
"""

import os
from collections import Counter

import pytest

from tests.service.sabotage import commit_before_saving, save_before_delivering
from tests.service.scenes import differences, published
from tests.service.storm import Storm, Traffic, seeded_faults
from tools.installation import Installation
from tools.kafka import Kafka

SEED = int(os.environ.get("WAYFIELD_FAULT_SEED", 1))
LONG = int(os.environ.get("WAYFIELD_FAULTS", 0))
SHORT = [
    ("kill", "before_states"),
    ("freeze", "before_events"),
    ("kill", "before_rocksdb"),
    ("refuse", "state"),
    ("wipe", None),
    ("kill", "before_intake_commit"),
    ("broker", None),
    ("leave", None),
]


@pytest.fixture(scope="module")
def broker(kafka, tmp_path_factory):
    """One that may be restarted. Asking for `kafka` skips these tests where Kafka cannot run."""
    own = Kafka(tmp_path_factory.mktemp("storm"))
    own.start()
    yield own
    own.stop()


def weather(broker, folder, faults, cameras, history, flaws=()):
    """What differs from a run without faults, and how many events of each type were published."""
    options = {"partitions": 12 if cameras >= 50 else 3, "session_seconds": 4, "checkpoint_seconds": 2}
    options["rules"] = '{"name": "Closed"}'  # so that every camera has an incident
    with Installation(broker.address, folder, idle_timeout=3, **options) as site:
        traffic = Traffic(site, SEED, cameras, history)
        storm = Storm(site, broker, SEED, flaws)
        traffic.start()
        try:
            storm.strike(faults)
        finally:
            traffic.end()
        storm.calm()
        found, events = differences(site, traffic.sent), Counter(e["type"] for e in published(site))
        print(f"{storm.struck.total()} faults, {traffic.sent.total()} messages, events {dict(events)}: {found}")
        return found, events


def test_faults_lose_nothing_and_teach_nothing_twice(broker, tmp_path):
    faults, cameras, history = (seeded_faults(SEED, LONG), 50, 2000) if LONG else (SHORT, 12, 600)
    found, events = weather(broker, tmp_path, faults, cameras, history)
    assert found == {}
    assert events["assignment"] > cameras * history / 2 and all(
        events[kind] for kind in ("route", "anomaly", "incident", "journey", "door", "count")
    )


@pytest.mark.parametrize(
    ("flaw", "step", "harm"),
    [
        (commit_before_saving, "before_states", "models that differ"),
        (save_before_delivering, "before_rocksdb", "events lost"),
    ],
)
def test_a_wrong_checkpoint_order_is_caught(broker, tmp_path, flaw, step, harm):
    found, _ = weather(broker, tmp_path, [("kill", step)] * 2, cameras=12, history=30, flaws=[flaw])
    assert harm in found
