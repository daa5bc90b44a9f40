"""The list of detectors, and what each of them fills in."""

from clustering.state.tables import f8, i4, record_type

# Each is a row of the stored ranks, so a new one goes last.
DETECTORS = 14
(
    WRONG_WAY,
    OFF_ROUTE,
    U_TURN,
    WEAVING,
    TOO_FAST,
    LOITERING,
    KINK,
    NEW_GROUND,
    RECORD_STAY,
    PACE,
    WIDE,
    UNSTEADY,
    LYING,
    TOO_LARGE,
) = range(DETECTORS)

NEED_NO_STEPS = (LOITERING, RECORD_STAY)
NEED_BOXES = (PACE, WIDE, UNSTEADY, LYING, TOO_LARGE)
NEED_WARM_UP = (OFF_ROUTE, U_TURN, WEAVING, LOITERING, WIDE)  # it takes many tracks to know that these are rare
NEVER_FLAGGED = (KINK, UNSTEADY)  # the tracker may be to blame, so they only add to a middling score
NEVER_ADDED = (NEW_GROUND, RECORD_STAY, LYING, TOO_LARGE)  # they repeat another detector, or mean nothing while mild

DETECTION = record_type(
    # A detector sets these.
    amount=f8(),  # 1 is barely worth a mention
    observed=f8(),  # this and the next two are for its sentence and its severity
    usual=f8(),
    duration=f8(),  # seconds
    x=f8(),  # where and when it was oddest
    y=f8(),
    seconds=f8(),
    first=i4(),  # the steps concerned
    last=i4(),
    # Scoring sets these.
    score=f8(),
    route=i4(),
    flagged=i4(),
)
