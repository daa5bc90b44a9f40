"""What can be asked of a grouping, and its limits. Imports nothing heavy, so that `--help` can list it quickly."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

Method = Literal["greedy", "ncut"]
Similarity = Literal["euclidean", "dtw"]

# Chosen: limits on time and memory.
MAX_GREEDY_PIECES = 15_000  # a table of all pairs then takes 900 MB
MAX_PIECES = 500_000
MAX_NCUT_GROUPS = 300


class CannotGroup(ValueError):
    """The request does not suit the tracks. The message says what to change."""


@dataclass(frozen=True)
class GroupSettings:
    groups: int
    method: Method | None = None  # unset: greedy if it can take the pieces, and otherwise ncut
    similarity: Similarity = "euclidean"
    whole: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.groups, Integral) or self.groups < 1:
            raise CannotGroup(f"groups is {self.groups!r}, but must be a whole number of at least 1.")
        if self.method not in (None, *get_args(Method)):
            raise CannotGroup(f"method is {self.method!r}, but must be 'greedy' or 'ncut'.")
        if self.similarity not in get_args(Similarity):
            raise CannotGroup(f"similarity is {self.similarity!r}, but must be 'euclidean' or 'dtw'.")

    def method_for(self, pieces: int) -> Method:
        """Raises CannotGroup past the method's limits, so a count so far is enough to refuse early."""
        method = self.method or ("greedy" if pieces <= MAX_GREEDY_PIECES else "ncut")
        if pieces > MAX_PIECES:
            raise CannotGroup(f"There are over {MAX_PIECES:,} pieces, which is the limit. Group a shorter recording.")
        if method == "greedy" and pieces > MAX_GREEDY_PIECES:
            raise CannotGroup(
                f"There are over {MAX_GREEDY_PIECES:,} pieces, which is the limit of greedy merging. "
                f"Use the method ncut, which takes {MAX_PIECES:,}."
            )
        if method == "ncut" and self.groups > MAX_NCUT_GROUPS:
            raise CannotGroup(
                f"Normalised cuts make at most {MAX_NCUT_GROUPS} groups, not {self.groups:,}. Ask for fewer, "
                f"or use the method greedy on at most {MAX_GREEDY_PIECES:,} pieces."
            )
        return method
