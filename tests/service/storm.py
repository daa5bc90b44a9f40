"""Three workers under steady traffic and a seeded series of faults. The seed fixes the faults, not their timing."""

import itertools
import json
import random
import shutil
import signal
import threading
import time
from collections import Counter

from confluent_kafka import Consumer, TopicPartition

from tests.service.forked import Fork
from tests.service.sabotage import CHECKPOINT_STEPS, INTAKE_STEPS, WRITES, Trap, hold_writes
from tools.installation import wait_for
from wayfield.simulator import Hub
from wayfield.simulator.messages import frame_messages, track_messages

FAULTS = [
    *(("kill", step) for step in CHECKPOINT_STEPS + INTAKE_STEPS),
    *(("freeze", step) for step in ("before_events", "before_states", "before_commit", "before_intake_writes")),
    *(("refuse", topic) for topic in WRITES),
    *((fault, None) for fault in ("kill", "freeze", "wipe", "leave", "broker")),
]
LAYOUTS = ("concourse", "junction", "gates", "platform", "road", "corridor")
ROUND_SECONDS = 0.25


def seeded_faults(seed, count):
    """Every sort of fault comes once before any comes twice."""
    rng = random.Random(seed)
    return list(itertools.islice((f for _ in itertools.count() for f in rng.sample(FAULTS, len(FAULTS))), count))


class Traffic(threading.Thread):
    """Each camera first sends enough whole tracks to fill its model. Then every other one turns to frames."""

    def __init__(self, site, seed, cameras, history):
        super().__init__(daemon=True)
        self.site, self.sent, self.ending = site, Counter(), threading.Event()
        self._live = {}
        for number in range(cameras):
            name = f"camera-{number}"
            scene = {"cameras": 1, "layouts": (LAYOUTS[number // 2 % 6],), "seed": 1000 * seed + number}
            scene |= {"tracks_per_hour": 3000, "frame_rate": 2, "anomaly_share": 0.02, "anomalies_after": 0}
            past = track_messages(Hub(**scene, hours=history / 3000, unix_start=1.7e9))
            self._send(name, past)
            hub = Hub(**scene, hours=float("inf"), unix_start=1.7e9 + 3600 * history / 3000 + 600)
            self._live[name] = (frame_messages(hub), 2) if number % 2 else (track_messages(hub), 1)
            site.producer.flush()

    def run(self):
        while not self.ending.wait(ROUND_SECONDS):
            for name, (messages, count) in self._live.items():
                self._send(name, itertools.islice(messages, count))
            self.site.producer.poll(0)

    def end(self):
        self.ending.set()
        self.join()
        assert not self.site.producer.flush(60)

    def _send(self, camera, messages):
        for message in messages:
            self.site.producer.produce(self.site.source(camera), json.dumps(message.body).encode())
            self.sent[camera] += 1


class Storm:
    def __init__(self, site, broker, seed, flaws=()):
        self.site, self.broker, self.struck = site, broker, Counter()
        self._rng, self._flaws = random.Random(seed), flaws
        self._traps = {disk: Trap(site.folder / f"trap-{disk}") for disk in "abc"}
        self._workers = {}
        self._restart()

    def strike(self, faults):
        """Two at a time, on different workers, so that faults also meet each other's rebalances and recoveries."""
        for first in range(0, len(faults), 2):
            busy = self._wait_for_work()
            self._rng.shuffle(busy)
            pair = list(zip(busy, faults[first : first + 2], strict=False))
            traps = [(disk, fault, step) for disk, (fault, step) in pair if step]
            for disk, fault, step in traps:
                self._traps[disk].set(fault, step)
            time.sleep(self._rng.random())
            for disk, (fault, step) in pair:
                if not step:
                    self._strike_now(disk, fault)
            for disk, fault, step in traps:
                wait_for(self._traps[disk].sprung, f"{fault} at {step} on worker {disk}")
                if fault != "freeze":
                    assert self._workers[disk].process.wait(60) == (1 if fault == "refuse" else -signal.SIGKILL)
                    del self._workers[disk]
            self._restart()
            if frozen := [disk for disk, (fault, _) in pair if fault == "freeze"]:
                time.sleep(self.site.options["session_seconds"] + 2 + 3 * self._rng.random())
                for disk in frozen:
                    self._workers[disk].process.send_signal(signal.SIGCONT)
            self.struck.update(fault for _, fault in pair)

    def calm(self):
        """Wait until all input is forwarded and applied and no track is open, then stop the workers."""
        intake = Consumer({"bootstrap.servers": self.site.broker, "group.id": self.site.topics.intake_group})
        sources = [
            TopicPartition(name, 0) for name in intake.list_topics().topics if self.site.topics.sources.find(name)
        ]
        ends = [intake.get_watermark_offsets(source)[1] for source in sources]
        wait_for(lambda: [source.offset for source in intake.committed(sources)] == ends, "intake to catch up")
        intake.close()
        quiet_since = time.monotonic()

        def quiet():
            nonlocal quiet_since
            time.sleep(0.5)
            busy = self._total("wayfield_open_tracks") or self._total("wayfield_unsaved_seconds")
            if busy or self._total("wayfield_lag_records") or not self._all_at_work():
                quiet_since = time.monotonic()
            return time.monotonic() - quiet_since > 4

        wait_for(quiet, "the workers to finish", 180)
        for worker in self._workers.values():
            worker.process.send_signal(signal.SIGTERM)
        assert [worker.process.wait(60) for worker in self._workers.values()] == [0, 0, 0]

    def _strike_now(self, disk, fault):
        if fault == "broker":
            self.broker.stop()
            self.broker.start()
        elif fault == "freeze":
            self._workers[disk].process.send_signal(signal.SIGSTOP)
        elif fault == "leave":
            assert self._workers.pop(disk).stop() == 0
        else:
            self._workers.pop(disk).stop(signal.SIGKILL)
            if fault == "wipe":
                shutil.rmtree(self.site.folder / disk)

    def _restart(self):
        for disk, trap in self._traps.items():
            if disk not in self._workers:
                self._workers[disk] = self.site.start(disk, Fork(*self._flaws, trap.install, hold_writes))

    def _wait_for_work(self):
        wait_for(self._all_at_work, "three workers to share the cameras", 240)
        return sorted(self._workers)

    def _all_at_work(self):
        shares = [worker.metric("wayfield_partitions") for worker in self._workers.values()]
        return all(shares) and sum(shares) == self.site.options["partitions"]

    def _total(self, name):
        return sum(worker.metric(name) for worker in self._workers.values())
