"""The Kafka headers of an event: CloudEvents 1.0 in binary mode, where the value stays plain data."""

from functools import lru_cache
from urllib.parse import quote

from streams.events import Alert, Event, encode_event
from streams.settings import AlertFormat


def headers_of(event: Event, alert_format: AlertFormat) -> list[tuple[str, str | bytes]]:
    name, media_type = f"wayfield.{event.__struct_config__.tag}", "application/json"
    if isinstance(event, Alert) and alert_format != "json":
        name += f".{alert_format}"  # a type promises one shape of data
        if alert_format == "cef":
            media_type = "text/plain; charset=utf-8"
    return [
        ("ce_specversion", "1.0"),
        ("ce_id", event.id),
        ("ce_source", _source(event.camera)),
        ("ce_type", name),
        ("ce_time", encode_event(event.time)[1:-1]),
        ("content-type", media_type),
    ]


@lru_cache(maxsize=4096)
def _source(camera: str) -> str:
    return f"/wayfield/cameras/{quote(camera, safe='')}"
