"""The secret seed from which a class's hidden test inputs are generated."""

import secrets
from pathlib import Path

SEED_FILE = ".augcourse-seed"


def load_or_create_seed(class_directory: Path) -> str:
    """Read the class seed, first creating its file with mode 0600 if there is none.

    Args:
        class_directory: The directory that holds `SEED_FILE`.

    Returns:
        The seed. A new one is 64 hexadecimal digits.
    """
    path = class_directory / SEED_FILE
    # A full disk can leave the file empty.
    if not (path.exists() and path.stat().st_size):
        path.touch(mode=0o600)
        path.write_text(secrets.token_hex(32) + "\n", encoding="utf-8")
    return path.read_text(encoding="utf-8").strip()
