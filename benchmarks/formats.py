"""CPU time to decode each format and add it to a batch, for frames of 20 objects and for whole tracks."""

import statistics
import time
from itertools import islice

from streams.formats import decode
from streams.records import BatchBuilder, encode_record
from streams.settings import FORMATS
from wayfield.simulator import Hub
from wayfield.simulator.formats import messages_of, writer_for
from wayfield.simulator.messages import Message

HUB = Hub(cameras=1, hours=1, tracks_per_hour=6000, seed=11)
OBJECTS = 20
MESSAGES = 500
ROUNDS = 9


def sample(name: str) -> list[bytes]:
    writer = writer_for(name)
    messages = messages_of(writer, HUB)
    if writer.send == "frames":
        messages = (
            Message(t, camera, body | {"objects": body["objects"][:OBJECTS]})
            for t, camera, body in messages
            if len(body["objects"]) >= OBJECTS
        )
    return [value for message in islice(messages, MESSAGES) for value in writer.write(message)]


def seconds_for(name: str, values: list[bytes]) -> float:
    started, builder = time.process_time(), BatchBuilder("camera")
    for offset, value in enumerate(values):
        builder.add(decode(value, name), "topic", 0, offset, 0.0)
    encode_record(builder.build())
    return time.process_time() - started


def main() -> None:
    print(f"{'Format':<21}{'µs a message':>14}{'range':>16}{'µs a sighting':>15}")
    for name in FORMATS:
        values = sample(name)
        sightings = sum(len(decode(value, name)[0].x) for value in values)
        times = sorted(1e6 * seconds_for(name, values) / len(values) for _ in range(ROUNDS))
        usual, spread = statistics.median(times), f"{times[0]:.1f}-{times[-1]:.1f}"
        print(f"{name:<21}{usual:>14.1f}{spread:>16}{usual * len(values) / sightings:>15.2f}")


if __name__ == "__main__":
    main()
