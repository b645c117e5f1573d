"""The byte format of messages between a learner's process and the grader.

A message is JSON followed by the raw numbers of its arrays. Decoding runs no code.
"""

import json
import math
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

MAX_MESSAGE_BYTES = 64 * 2**20
# Sent in place of a reply when the process lacks the memory or threads for another step.
RESOURCES_EXHAUSTED = "exhausted"
_LENGTH = struct.Struct("<Q")
_DTYPES = {np.dtype(code).str: np.dtype(code) for code in "?bBhHiIqQefd"}


class ProtocolError(Exception):
    """A message is not one that this package could have sent."""


def encode_message(message: Any) -> bytes:
    """Serialise a message.

    Args:
        message: JSON values and numeric NumPy arrays. An array that recurs is stored once.

    Returns:
        The body, after an 8-byte length.
    """
    blob = bytearray()
    offsets: dict[bytes, int] = {}

    def store_array(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not value.dtype.isnative:
            value = value.astype(value.dtype.newbyteorder())
        content = value.tobytes()
        if content not in offsets:
            offsets[content] = len(blob)
            blob.extend(content)
        return {"": [value.dtype.str, offsets[content], *value.shape]}

    text = json.dumps(message, default=store_array, separators=(",", ":")).encode()
    body = _LENGTH.pack(len(text)) + text + blob
    return _LENGTH.pack(len(body)) + body


def receive_message(read: Callable[[int], bytes]) -> bytes:
    """Read one message from a stream.

    Args:
        read: Returns exactly the number of bytes that it is asked for.

    Returns:
        The message's body.

    Raises:
        ProtocolError: Its stated length is above `MAX_MESSAGE_BYTES`.
    """
    (size,) = _LENGTH.unpack(read(_LENGTH.size))
    if size > MAX_MESSAGE_BYTES:
        raise ProtocolError
    return read(size)


def decode_message(body: bytes) -> Any:
    """Deserialise a message's body.

    Returns:
        The message. Its arrays are read-only.

    Raises:
        ProtocolError: `body` is malformed.
    """

    def load_array(value: dict[str, Any]) -> Any:
        if "" not in value:
            return value
        dtype, offset, *shape = value[""]
        if min([offset, *shape]) < 0:
            raise ProtocolError
        return np.frombuffer(blob, _DTYPES[dtype], math.prod(shape), offset).reshape(shape)

    try:
        end = _LENGTH.size + _LENGTH.unpack_from(body)[0]
        blob = body[end:]
        return json.loads(body[_LENGTH.size : end], object_hook=load_array)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError, struct.error):
        raise ProtocolError from None
