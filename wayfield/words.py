"""Wording that the terminal and the pages share."""

from collections.abc import Mapping

from clustering.settings import FIRST_SHARE


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def not_fully_watched(warming_classes: Mapping[str, float]) -> str:
    """Such as "bus not watched yet, car watched only for large anomalies"."""
    return ", ".join(
        f"{name or 'unclassified'} {'not watched yet' if share < FIRST_SHARE else 'watched only for large anomalies'}"
        for name, share in sorted(warming_classes.items())
    )


def short_id(incident: str) -> str:
    """Enough of an incident's id for `wayfield control`."""
    return incident[:8]
