"""Which findings are worth an alert. `age` is the seconds of event time that the camera has lived through."""

import msgspec

from streams.settings import AlertSettings

HOUR = 3600.0
# A slot is the time in which one alert is earned. Only its best few scores are kept, so one crowd cannot raise the bar.
SLOTS = 12
SCORES_IN_SLOT = 3


class Allowance(msgspec.Struct, array_like=True):
    """Refills at a steady rate, and saves up at most an hour's worth."""

    owed: float = 0.0
    age: float = 0.0

    def spend(self, age: float, per_hour: float) -> bool:
        owed = max(self.owed - (age - self.age) * per_hour / HOUR, 0.0)
        if not per_hour or owed + 1 > max(per_hour, 1):
            return False
        self.owed, self.age = owed + 1, age
        return True


class Budget(msgspec.Struct, array_like=True):
    """A finding is worth an alert if the budget would have covered all the rarer ones of late, and it too."""

    ordinary: Allowance = msgspec.field(default_factory=Allowance)
    extreme: Allowance = msgspec.field(default_factory=Allowance)
    recent: list[tuple[float, float]] = []  # score and age

    def spend(self, score: float, age: float, settings: AlertSettings) -> bool:
        if score >= settings.extreme_score and self.extreme.spend(age, settings.extreme_alerts_per_hour):
            return True
        slot = _slot(age, settings)
        rarer = sum(other > score and slot - _slot(then, settings) < SLOTS for other, then in self.recent)
        return rarer < min(slot + 1, SLOTS) and self.ordinary.spend(age, settings.alerts_per_hour)

    def remember(self, score: float, age: float, settings: AlertSettings) -> None:
        """Note the highest score that a finding reached, whether or not it was published."""
        slot = _slot(age, settings)
        earlier = [entry for entry in self.recent if 0 < slot - _slot(entry[1], settings) < SLOTS]
        present = [entry for entry in self.recent if _slot(entry[1], settings) == slot]
        self.recent = earlier + sorted([*present, (score, age)])[-SCORES_IN_SLOT:]


def _slot(age: float, settings: AlertSettings) -> int:
    return int(age * settings.alerts_per_hour / HOUR)
