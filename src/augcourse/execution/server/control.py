"""The one-byte messages between the grader and the fork server."""


class ControlMessage:
    """The first three come from the server, and the rest from the grader."""

    STARTED = b"s"
    REUSABLE = b"n"
    SINGLE_USE = b"1"
    FORK = b"f"
    FORK_WITH_MATPLOTLIB = b"m"
    INTERRUPT = b"i"
