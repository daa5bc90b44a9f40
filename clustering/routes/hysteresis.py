"""How long a change to the routes must last before it is made. Evidence and waits are counted in tracks."""

from clustering.jit import kernel

# Tuned.
SETTLED_TRACKS = 6000  # at this age, a change must last for as many tracks again
WAIT_POWER = 3
LONGEST_WAIT = 20_000
MERGE_WAITS = 10  # a needless route does less harm than a wrong merge, so a merge waits this many times as long
LONGEST_MERGE_WAIT = 40_000
LAPSE_COST = 2  # evidence is lost this much faster than it is gained, so that a change which flickers is never made


@kernel
def wait_at(age_in_tracks: int) -> int:
    """Next to nothing for a young model, so that its early mistakes are undone."""
    return int(min(SETTLED_TRACKS * (age_in_tracks / SETTLED_TRACKS) ** WAIT_POWER, LONGEST_WAIT))


@kernel
def merge_wait_at(age_in_tracks: int) -> int:
    return min(MERGE_WAITS * wait_at(age_in_tracks), LONGEST_MERGE_WAIT)


@kernel
def evidence_after(evidence: int, holds: bool, tracks_passed: int) -> int:
    """The evidence for a change, after a regrouping that speaks for it or against it."""
    return evidence + tracks_passed if holds else max(evidence - LAPSE_COST * tracks_passed, 0)
