"""Failures of a shell process."""

from augcourse.errors import CourseError


class SandboxError(CourseError):
    """The sandbox itself failed, whatever the submission."""


class SessionTerminatedError(Exception):
    """A step ended the shell's process, or could not be stopped.

    Args:
        description: What the step did, as a phrase that follows "It".
        retryable: Whether the cause could be outside the notebook, so that the step gets a retry.
    """

    def __init__(self, description: str, retryable: bool = False) -> None:
        super().__init__(description)
        self.retryable = retryable
