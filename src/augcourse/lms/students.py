"""A student's details, and the normalisation under which names are compared."""

import unicodedata
from dataclasses import dataclass

MAX_LISTED_NAMES = 5


@dataclass(frozen=True)
class StudentInfo:
    """The columns of nbgrader's `Student`. An unknown value is the empty string.

    Attributes:
        id: The primary key, which also names the student's directories.
        first_name: The given name.
        last_name: The family name.
        email: The email address.
        lms_user_id: The LMS's own id for the user.
    """

    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""

    @property
    def name_keys(self) -> set[str]:
        """The normalised full name, in both orders. Empty if the name is unknown."""
        first, last = normalize_name(self.first_name), normalize_name(self.last_name)
        return {first + last, last + first} - {""}


def normalize_name(text: str) -> str:
    """Returns `text` case-folded, without accents, whitespace or punctuation."""
    return "".join(
        character
        for character in unicodedata.normalize("NFKD", text.casefold())
        if unicodedata.category(character)[0] in "LNM" and not "\u0300" <= character <= "\u036f"
    )


def abbreviate_list(names: list[str]) -> str:
    """Returns the first `MAX_LISTED_NAMES` of `names`, comma-separated, and a count of the rest."""
    suffix = f" and {len(names) - MAX_LISTED_NAMES:,} more" if names[MAX_LISTED_NAMES:] else ""
    return ", ".join(names[:MAX_LISTED_NAMES]) + suffix
