"""Opening the store without importing nbgrader beforehand.

Importing nbgrader takes seconds. Grading forks its workers first, so that they start their
sandboxes during that import and do not inherit its modules.
"""

import gc
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from augcourse.classroom.store import Store


def open_store_lazily() -> AbstractContextManager[Store]:
    """Import nbgrader now, and return the context manager of `store.open_store`."""
    # Nearly every object that an import allocates stays alive, so garbage collection is wasted.
    gc.disable()
    from augcourse.classroom.store import open_store

    gc.freeze()
    gc.enable()
    return open_store()
