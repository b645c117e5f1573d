"""The JAX settings that affect a GPU. `benchmarks/gpu.py` measures their effect on one."""

import jax
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook
from support.course import build_environment, get_printed_text

from augcourse.execution.runner import Call, run_answer


def read_jax_settings():
    return [jax.config.jax_default_device, jax.config.jax_default_matmul_precision]


def test_answer_runs_on_cpu_at_full_precision_and_settings_are_restored():
    with jax.default_matmul_precision("tensorfloat32"):
        (outcome,) = run_answer(read_jax_settings, [Call({})])
        assert read_jax_settings() == [None, "tensorfloat32"]
    assert outcome.values == [["cpu", "highest"]]


@pytest.mark.parametrize("preset", [{}, {"XLA_PYTHON_CLIENT_PREALLOCATE": "true"}], ids=str)
def test_lesson_disables_preallocation_unless_user_set_it(tmp_path, preset):
    source = (
        "from augcourse import check\nimport os; print(os.getenv('XLA_PYTHON_CLIENT_PREALLOCATE'))"
    )
    client = NotebookClient(new_notebook(cells=[new_code_cell(source)]))
    notebook = client.execute(env=build_environment(tmp_path, **preset))
    assert get_printed_text(notebook) == ("true\n" if preset else "false\n")
