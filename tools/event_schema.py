"""Rewrites docs/events.schema.json from the event structs: `make docs`."""

import json
from pathlib import Path

import msgspec

from streams.events import Event

FILE = Path(__file__).resolve().parent.parent / "docs" / "events.schema.json"


def current_schema() -> str:
    schema = msgspec.json.schema(Event)
    schema.pop("discriminator")  # OpenAPI's word, which strict validators refuse
    for definition in schema["$defs"].values():
        for name in {"time", "since"} & definition["properties"].keys():
            definition["properties"][name]["format"] = "date-time"
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Wayfield event"}
    return json.dumps(heading | schema, indent=2) + "\n"


if __name__ == "__main__":
    FILE.write_text(current_schema(), encoding="utf-8")
