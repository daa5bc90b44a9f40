"""One module for each format. Its `decode` turns bytes into messages, or raises UnreadableMessage."""

from streams.formats import native
from streams.messages import MAX_MESSAGE_BYTES, Message, UnreadableMessage

DECODERS = {"wayfield": native.decode}


def decode(data: bytes | None, format_name: str = "wayfield") -> list[Message]:
    if not data:
        raise UnreadableMessage("empty", "the message has no value")
    if len(data) > MAX_MESSAGE_BYTES:
        raise UnreadableMessage("too_large", f"the message has {len(data):,} bytes; the limit is {MAX_MESSAGE_BYTES:,}")
    return DECODERS[format_name](data)
