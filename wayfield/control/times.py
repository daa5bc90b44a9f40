"""How the end of a mute is given."""

import re
import time
from datetime import datetime

import click

_DURATION = re.compile(r"(\d{1,6}(?:\.\d+)?)([smhd])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}  # Derived: the length of each unit


class Until(click.ParamType):
    """Gives Unix time."""

    name = "time"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if duration := _DURATION.fullmatch(value):
            return time.time() + float(duration[1]) * _SECONDS[duration[2]]
        try:
            until = datetime.fromisoformat(value).timestamp()
        except (ValueError, OverflowError):
            self.fail(f"{value!r} is neither a duration such as 90m nor a time such as 2030-05-04T18:00Z", param, ctx)
        if until <= time.time():
            self.fail(f"{value!r} is in the past", param, ctx)
        return until
