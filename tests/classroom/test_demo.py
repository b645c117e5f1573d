"""The simulated submissions of `augcourse class demo`."""

import json
from itertools import islice

from support.submissions import BOXES

from augcourse.classroom.demo import _generate_notebooks
from augcourse.course import INSTALLED_COURSE


def test_notebooks_are_deterministic_and_only_first_uses_jax():
    notebooks = list(islice(_generate_notebooks(BOXES), 6))
    assert notebooks == list(islice(_generate_notebooks(BOXES), 6))
    assert ["jax.numpy" in notebook for notebook in notebooks] == [True] + [False] * 5
    assert json.loads(notebooks[2]) == json.loads(
        INSTALLED_COURSE.get_blank_path(BOXES).read_bytes()
    )
