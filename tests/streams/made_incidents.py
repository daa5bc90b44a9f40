"""An incident's events, made up for the tests of what delivers them."""

from msgspec.structs import replace

from streams.events import Incident, event_id, instant


def life(name="gate", since=1.7e9, **changes):
    """It opens after 5 s, is updated after 20 and closes after 150."""
    opened = Incident(
        id="",
        camera=name,
        incident=event_id(name, since),
        state="opened",
        time=instant(since),
        since=instant(since),
        kind="rule",
        severity="high",
        message=f"Track {name} broke a rule.",
        count=2,
        usual="",
        outline=[(10.0, 10.0), (60.0, 10.0), (60.0, 40.5)],
        track_ids=[name, "2"],
        paths=[[(0.0, 20.0), (90.0, 30.0)], [(0.0, 25.0), (90.0, 35.0)]],
        object_class=name,
        door="d1",
        rule=name,
    )
    return [
        replace(opened, id=event_id(opened.incident, state), state=state, time=instant(since + after), **changes)
        for state, after in (("opened", 5), ("updated", 20), ("closed", 150))
    ]
