"""What the formats share: typed parsing in which a bad object costs only itself, names, times and boxes.

No error here repeats a value from a message, which could be a plate or a password.
"""

import itertools
import json
from collections.abc import Callable, Sequence, Sized
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

import msgpack
import msgspec

from streams.messages import (
    MAX_COORDINATE,
    MAX_FRAME_OBJECTS,
    MAX_MESSAGE_BYTES,
    MAX_NAME_LENGTH,
    Frame,
    UnreadableMessage,
)

Item = TypeVar("Item")
Result = TypeVar("Result")
Name = str | int | None
Coordinate = Annotated[float, msgspec.Meta(gt=-MAX_COORDINATE, lt=MAX_COORDINATE)]
Size = Annotated[float, msgspec.Meta(ge=0, lt=MAX_COORDINATE)] | None
Place = tuple[float, float, float, float]  # x and y, and the width and height of the box that stands there
# Track id, class, and a place. A format with no boxes gives only x and y.
Sighting = tuple[str, str, *Place] | tuple[str, str, float, float]

# Chosen: the commonest frame size. Positions given as shares of the frame are put in it, so x and y have one unit.
USUAL_WIDTH, USUAL_HEIGHT = 1920.0, 1080.0
# Chosen: bounds the memory that parsing takes, which for a message of nothing but empty lists is many times its size.
MAX_CONTAINERS = 250_000  # lists and objects in a message
# Derived: the first bytes that the msgpack specification gives to a map.
MSGPACK_MAPS = frozenset([*range(0x80, 0x90), 0xDE, 0xDF])


def require_modest(data: bytes) -> None:
    """Refuse what would take long or much memory to parse."""
    if len(data) > MAX_MESSAGE_BYTES:
        raise UnreadableMessage("too_large", f"the message has {len(data):,} bytes; the limit is {MAX_MESSAGE_BYTES:,}")
    if len(data) > MAX_CONTAINERS and data.count(b"[") + data.count(b"{") > MAX_CONTAINERS:
        raise _too_many_containers()


def _too_many_containers() -> UnreadableMessage:
    return UnreadableMessage("too_large", f"the message has over {MAX_CONTAINERS:,} lists and objects")


def parse_loosely(data: bytes) -> Any:
    packed = data[0] in MSGPACK_MAPS
    try:
        # Unlike msgspec, json reads the NaN and Infinity that Python trackers write. C trackers may add a NUL.
        return _unpack(data) if packed else json.loads(data.rstrip(b"\0"))
    except UnreadableMessage:
        raise
    except (ValueError, TypeError, OverflowError) as error:
        raise UnreadableMessage("malformed", f"not {'msgpack' if packed else 'JSON'}: {error}") from None


def _unpack(data: bytes) -> Any:
    numbers = itertools.count()

    def counted(container: Any) -> Any:
        if next(numbers) > MAX_CONTAINERS:
            raise _too_many_containers()
        return container

    try:
        return msgpack.unpackb(data, list_hook=counted, object_hook=counted, strict_map_key=False, timestamp=3)
    except msgpack.StackError:
        raise RecursionError from None


def parser(shape: Any, loose_shape: Any = None, strict: bool = True) -> Callable[[bytes], Any]:
    """Reads JSON as `shape` or, failing that, as `loose_shape`, which leaves the items for `usable` to check."""
    parse_quickly = msgspec.json.Decoder(shape, strict=strict).decode

    def parse(data: bytes) -> Any:
        try:
            return parse_quickly(data)
        except ValueError:
            return msgspec.convert(parse_loosely(data), loose_shape or shape, strict=strict)

    return parse


def usable(
    items: Sequence[Any], shape: type[Item], read: Callable[[Item], Result | None], what: str, strict: bool = True
) -> tuple[list[Result], str]:
    """What `read` makes of each item that fits `shape`, and the fault of the first that does not."""
    results, bad, first_fault = [], 0, ""
    for number, item in enumerate(items):
        try:
            if result := read(item if type(item) is shape else msgspec.convert(item, shape, strict=strict)):
                results.append(result)
        except ValueError as error:
            bad, first_fault = bad + 1, first_fault or f"{what} {number}: {error}"
    return results, f"{bad} left out; {first_fault}" if bad else ""


def frame_of(
    time: float | datetime,
    objects: Sequence[Any],
    shape: type[Item],
    read: Callable[[Item], Sighting | None],
    strict: bool = True,
) -> Frame:
    require_at_most(objects, MAX_FRAME_OBJECTS, "objects")
    sightings, fault = usable(objects, shape, read, "object", strict)
    columns = zip(*sightings, strict=True) if sightings else ((), (), (), ())
    return Frame(seconds(time), *columns, fault=fault, zoneless=is_zoneless(time))


def require_at_most(items: Sized, limit: int, what: str) -> None:
    if len(items) > limit:
        raise UnreadableMessage("too_large", f"the message has {len(items):,} {what}; the limit is {limit:,}")


def text(name: Name) -> str:
    if not isinstance(name, str):
        name = "" if name is None else str(name)
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"an id or name is longer than {MAX_NAME_LENGTH} characters")
    if not name.isascii():
        name.encode()  # refuses half a surrogate pair, which json lets through
    return name


def seconds(time: float | datetime) -> float:
    """A time with no zone is read as UTC. The camera's zone is applied later."""
    if isinstance(time, datetime):
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    return time


def is_zoneless(time: float | datetime) -> bool:
    return isinstance(time, datetime) and not time.tzinfo


def ground(left: float, top: float, right: float, bottom: float) -> Place:
    """Where a box meets the ground: the middle of its lower edge. Then its width and height."""
    if -MAX_COORDINATE < left <= right < MAX_COORDINATE and -MAX_COORDINATE < top <= bottom < MAX_COORDINATE:
        return (left + right) / 2, bottom, right - left, bottom - top
    raise ValueError("the box has a negative size, or a corner that is not finite")


def ground_of_shares(left: float, top: float, right: float, bottom: float) -> Place:
    """As `ground`, for corners that run from 0 to 1 across the frame."""
    x, y, width, height = ground(left, top, right, bottom)
    if left < -1 or top < -1 or right > 2 or bottom > 2:
        raise ValueError("the position is far outside this format's range; it may be in pixels")
    return x * USUAL_WIDTH, y * USUAL_HEIGHT, width * USUAL_WIDTH, height * USUAL_HEIGHT
