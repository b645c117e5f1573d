"""The errors that a user can correct."""


class CourseError(Exception):
    """A problem that the user can correct. The command line prints it without a traceback."""


def describe_os_error(error: OSError) -> str:
    """Return one line with the cause of `error`, after its file's name if it has one."""
    cause = f"{error.strerror or error}."
    return f"{error.filename}: {cause}" if error.filename else cause
