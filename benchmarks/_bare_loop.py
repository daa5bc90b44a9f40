"""The limit: decode, call the model, produce. It checks nothing, stores nothing, and forgets all in a crash."""

import sys
from collections import defaultdict

import msgspec
from confluent_kafka import Consumer, Producer

from wayfield import RouteModel, Track


class Body(msgspec.Struct):
    camera: str
    track_id: str
    t: list[float]
    x: list[float]
    y: list[float]
    object_class: str = msgspec.field(name="class")


decode = msgspec.json.Decoder(Body).decode


def assignment(model: RouteModel, body: Body) -> bytes:
    verdict = model.update(Track(body.t, body.x, body.y, body.object_class))
    return msgspec.json.encode(
        {
            "camera": body.camera,
            "track_id": body.track_id,
            "time": body.t[-1],
            "route": verdict.route,
            "confidence": verdict.confidence,
            "score": verdict.score,
            "anomaly": verdict.anomaly,
        }
    )


def main(broker: str, source: str, output: str) -> None:
    reading = {"group.id": output, "auto.offset.reset": "earliest", "fetch.queue.backoff.ms": 20}
    consumer = Consumer({"bootstrap.servers": broker} | reading)
    producer = Producer({"bootstrap.servers": broker, "linger.ms": 10, "delivery.report.only.error": True})
    models: dict[str, RouteModel] = defaultdict(RouteModel)
    consumer.subscribe([source])
    while True:
        for message in consumer.consume(1000, 0.05):
            body = decode(message.value())
            producer.produce(output, assignment(models[body.camera], body), body.camera)
        producer.poll(0)


if __name__ == "__main__":
    main(*sys.argv[1:4])
