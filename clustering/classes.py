"""Which classes of object are taken together. Merged ones have one model, and related ones share what is usual."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from clustering.settings import ModelSettings

OTHER_CLASS = "other"  # stands for all that come after the most that a camera may have
UNCLASSIFIED = ("", "unknown")
FEW_TRACKS = 20  # Chosen: unclassified objects that have taught no more than this go over to a named class


def merged_class(object_class: str, settings: ModelSettings) -> str:
    """Merges do not chain: a class that others are merged into stays itself."""
    merges = [
        (pattern.strip(), into.strip()) for pattern, _, into in (one.rpartition("=") for one in settings.merge_classes)
    ]
    if object_class == OTHER_CLASS or any(object_class == into for _, into in merges):
        return object_class
    return next((into for pattern, into in merges if fnmatchcase(object_class.lower(), pattern.lower())), object_class)


def choose_judges(judges: Mapping[str, str], tracks: Mapping[str, int], settings: ModelSettings) -> dict[str, str]:
    """For each class in `tracks`, the class whose model judges it. A choice in `judges` stands while it is valid."""
    families = {name: family_of(name, settings) for name in tracks if merged_class(name, settings) == name}
    chosen: dict[str, str] = {}
    for name, family in families.items():
        relatives = [other for other in families if families[other] == family]
        chosen[name] = max(relatives, key=lambda other: (judges.get(other) == other, tracks[other]))
    named = [judge for name, judge in chosen.items() if name.lower() not in UNCLASSIFIED]
    for name in chosen:
        if name.lower() in UNCLASSIFIED and judges.get(name) in named:
            chosen[name] = judges[name]
        elif name.lower() in UNCLASSIFIED and named and (name not in judges or tracks[name] <= FEW_TRACKS):
            busiest = max(named, key=tracks.__getitem__)
            chosen[name] = busiest if tracks[name] <= max(tracks[busiest], FEW_TRACKS) else name
    return chosen


def family_of(object_class: str, settings: ModelSettings) -> int | str:
    families = enumerate(settings.related_classes)
    return next(
        (n for n, family in families if object_class.lower() in map(str.strip, family.lower().split("+"))), object_class
    )
