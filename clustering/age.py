"""A model's age, in tracks and in seconds. Clusters and routes have an age of their own, which counts journeys."""

from clustering.arrays import Record
from clustering.jit import kernel
from clustering.state.tables import f8, i8, record_type

CLOCK_RESET = 3600.0  # Chosen: seconds; tracks arrive out of order by less
LONGEST_SILENCE = 86_400.0  # Chosen: an outage counts as a day at most

AGE = record_type(
    tracks=i8(),
    seconds=f8(),
    latest_time=f8(),  # in a track
)


@kernel
def count_track(age: Record, time: float) -> None:
    """Add up the time that passes, so that a clock which is reset or wildly wrong neither stops nor ages the model."""
    age.tracks += 1
    step = time - age.latest_time
    if step > 0 or step < -CLOCK_RESET:
        age.seconds += min(max(step, 0.0), LONGEST_SILENCE) if age.tracks > 1 else 0.0
        age.latest_time = time
