"""Which alerts an operator has switched off, and how many that has kept back."""

import msgspec

from streams.control.commands import MuteKind, Refused


class Mutes(msgspec.Struct):
    until: dict[str, float] = {}  # Unix time
    counts: dict[str, int] = {}

    def cover(self, kind: MuteKind) -> bool:
        return kind in self.until or "all" in self.until

    def count(self, kind: MuteKind) -> None:
        self.counts[kind] = self.counts.get(kind, 0) + 1

    def lift(self, kinds: list[MuteKind], now: float) -> None:
        """With no kinds, every mute."""
        if kinds and "all" not in kinds and self.until.get("all", now) > now:
            raise Refused("The whole camera is muted. Unmute it, then mute the kinds that should stay muted.")
        self.until = {kind: until for kind, until in self.until.items() if kinds and kind not in kinds}

    def expire(self, now: float) -> None:
        self.until = {kind: until for kind, until in self.until.items() if until > now}
