"""Alerts in the forms that SIEMs read: Elastic Common Schema, OCSF Detection Finding and ArcSight CEF."""

import re
from collections.abc import Callable
from datetime import datetime
from importlib.metadata import version
from typing import Any

import msgspec

from streams.events import Alert, Anomaly, Event, Summary, encode_event
from streams.settings import AlertFormat

PRODUCT, VERSION = "wayfield", version("wayfield")
ECS_VERSION, OCSF_VERSION = "9.4.0", "1.8.0"

_ECS_SEVERITIES = {"low": 21, "medium": 47, "high": 73, "critical": 99}  # Derived: as Elastic's own rules number them
_OCSF_SEVERITIES = {"low": 2, "medium": 3, "high": 4, "critical": 5}  # Derived: OCSF's severity_id
_CEF_SEVERITIES = {"low": 3, "medium": 5, "high": 7, "critical": 9}  # Chosen: spread over CEF's 0 to 10
_CEF_ESCAPES = str.maketrans({"\\": "\\\\", "=": "\\=", "\n": "\\n", "\r": "\\r"})
_CEF_LENGTHS = {"deviceExternalId": 255, "msg": 1023}  # Derived: CEF's limits on these fields
_CEF_LONGEST = 4000  # Derived: CEF's limit on a custom string
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def ecs(alert: Alert) -> bytes:
    return encode_event(
        {
            "@timestamp": alert.time,
            "ecs": {"version": ECS_VERSION},
            "message": alert.message,
            "event": {
                "id": alert.id,
                "kind": "alert",
                "category": ["intrusion_detection"],
                "type": ["info"],
                "action": alert.kind,
                "severity": _ECS_SEVERITIES[alert.severity],
                "module": PRODUCT,
                "dataset": f"{PRODUCT}.alerts",
            },
            "observer": {"name": alert.camera, "type": "sensor", "product": PRODUCT, "version": VERSION},
            "rule": {"id": alert.kind, "name": _title(alert)},
            PRODUCT: _details(alert),
        }
    )


def ocsf(alert: Alert) -> bytes:
    return encode_event(
        {
            "category_uid": 2,  # Findings
            "class_uid": 2004,  # Detection Finding
            "activity_id": 1,  # Create
            "type_uid": 200401,
            "status_id": 1,  # New
            "severity_id": _OCSF_SEVERITIES[alert.severity],
            "time": _milliseconds(alert.time),
            "message": alert.message,
            "metadata": {
                "version": OCSF_VERSION,
                "uid": alert.id,
                "product": {"name": PRODUCT, "vendor_name": PRODUCT, "version": VERSION},
            },
            "finding_info": {
                "uid": alert.id,
                "title": _title(alert),
                "types": [alert.kind],
                "analytic": {"name": "route model", "type_id": 2},  # Behavioral
            },
            "resources": [{"uid": alert.camera, "type": "camera"}],
            "unmapped": _details(alert),
        }
    )


def cef(alert: Alert) -> bytes:
    fields: dict[str, Any] = {"rt": _milliseconds(alert.time), "externalId": alert.id, "deviceExternalId": alert.camera}
    labelled: list[tuple[str, str, Any]] = [("cfp1", "score", f"{alert.score:.3f}")]
    if isinstance(alert, Anomaly):
        labelled += [
            ("cfp2", "x", f"{alert.x:.7g}"),
            ("cfp3", "y", f"{alert.y:.7g}"),
            ("cs1", "trackId", alert.track_id),
            ("cs2", "route", alert.route),
            ("cs3", "class", alert.object_class),
            ("cs4", "path", ";".join(f"{x:.7g},{y:.7g}" for x, y in alert.path)),
            ("cs5", "routeName", alert.route_name),
        ]
    elif isinstance(alert, Summary):
        fields |= {"start": _milliseconds(alert.since), "cnt": sum(alert.held_back.values())}
    for key, label, value in labelled:
        if value:
            fields |= {f"{key}Label": label, key: value}
    fields["msg"] = alert.message
    # No text from the input is in the header, so nothing there needs escaping.
    header = f"CEF:0|{PRODUCT}|{PRODUCT}|{VERSION}|{alert.kind}|{_title(alert)}|{_CEF_SEVERITIES[alert.severity]}|"
    return (header + " ".join(f"{key}={_cef_value(key, value)}" for key, value in fields.items())).encode()


ENCODERS: dict[AlertFormat, Callable[[Any], bytes]] = {"json": encode_event, "ecs": ecs, "ocsf": ocsf, "cef": cef}


def encode_as(event: Event, alert_format: AlertFormat) -> bytes:
    """Only alerts change with the format."""
    return ENCODERS[alert_format](event) if isinstance(event, Alert) else encode_event(event)


def _cef_value(key: str, value: object) -> str:
    return _UNPRINTABLE.sub("\ufffd", str(value)[: _CEF_LENGTHS.get(key, _CEF_LONGEST)].translate(_CEF_ESCAPES))


def _title(alert: Alert) -> str:
    return alert.kind.replace("_", " ").capitalize()


def _milliseconds(time: datetime) -> int:
    return round(time.timestamp() * 1000)


def _details(alert: Alert) -> dict[str, Any]:
    """The fields that the standards have no place for."""
    placed = ("id", "camera", "time", "kind", "message")
    return {name: value for name, value in msgspec.to_builtins(alert).items() if name not in placed}
