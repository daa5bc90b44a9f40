"""The one chain of migrations. Every kind of stored state shares its version numbers.

A migration is a module named for the version that it starts from. It turns that version's documents, as plain dicts and
lists, into the next version's. It describes the old records itself, so that later changes to the code cannot break it.
"""

from collections.abc import Callable, Mapping
from typing import Any, Literal

from clustering.state.migrations import from_1

DocumentKind = Literal["route-model", "model", "camera", "snapshot"]  # "model" is a model file

CHAIN: dict[int, Mapping[str, Callable[[Any], Any]]] = {1: from_1.STEPS}
VERSION = max(CHAIN) + 1
# Workers of this version and later can read what is written now. Raising it means that an upgrade cannot roll.
OLDEST_READER = 2


def migrate(kind: DocumentKind, body: Any, version: int) -> Any:
    for start in range(version, VERSION):
        if kind in CHAIN[start]:
            body = CHAIN[start][kind](body)
    return body
