"""Which findings are worth an alert. Times are the camera's elapsed seconds."""

import msgspec

from clustering.results import Finding
from streams.settings import AlertSettings

HOUR = 3600.0  # Derived.
# Chosen. A slot is the time in which one alert is earned. Only its best few scores count, so that one crowd cannot
# raise the bar.
SLOTS = 12
SCORES_IN_SLOT = 3


class TokenBucket(msgspec.Struct):
    """Refills at a steady rate, and saves up at most an hour's worth."""

    owed: float = 0.0
    spent_at: float = 0.0

    def spend(self, elapsed: float, per_hour: float) -> bool:
        owed = max(self.owed - (elapsed - self.spent_at) * per_hour / HOUR, 0.0)
        if not per_hour or owed + 1 > max(per_hour, 1):
            return False
        self.owed, self.spent_at = owed + 1, elapsed
        return True


class Budget(msgspec.Struct):
    """Strong findings have a cap, and slight ones a budget.

    A slight one is worth an alert if the budget would have covered all the rarer ones of late, and it too.
    """

    ordinary: TokenBucket = msgspec.field(default_factory=TokenBucket)
    strong: dict[str, TokenBucket] = {}  # by kind and severity, so that a flood of one hides no other
    recent: list[tuple[float, float]] = []  # score and elapsed

    def spend_on_strong(self, finding: Finding, elapsed: float, settings: AlertSettings) -> bool:
        if finding.severity == "low" and (settings.extreme_score is None or finding.score < settings.extreme_score):
            return False
        bucket = self.strong.setdefault(f"{finding.kind} {finding.severity}", TokenBucket())
        if not bucket.spend(elapsed, settings.extreme_alerts_per_hour):
            return False
        self.ordinary.spend(elapsed, settings.alerts_per_hour)  # a camera with much to tell leaves out the slight
        return True

    def spend(self, score: float, elapsed: float, settings: AlertSettings) -> bool:
        slot = _slot(elapsed, settings)
        rarer = sum(other > score and slot - _slot(then, settings) < SLOTS for other, then in self.recent)
        return rarer < min(slot + 1, SLOTS) and self.ordinary.spend(elapsed, settings.alerts_per_hour)

    def remember(self, score: float, elapsed: float, settings: AlertSettings) -> None:
        """Note the highest score that a slight finding reached, whether or not it was published."""
        slot = _slot(elapsed, settings)
        earlier = [entry for entry in self.recent if 0 < slot - _slot(entry[1], settings) < SLOTS]
        present = [entry for entry in self.recent if _slot(entry[1], settings) == slot]
        self.recent = earlier + sorted([*present, (score, elapsed)])[-SCORES_IN_SLOT:]


def _slot(elapsed: float, settings: AlertSettings) -> int:
    return int(elapsed * settings.alerts_per_hour / HOUR)
