"""The verdicts that the class grader reaches, whatever a notebook's cells do."""

import json
from contextlib import closing

import nbformat
import pytest
from support.course import HEIGHT_FOR_WIDTH, LESSONS, build_notebook, needs_sandbox
from support.submissions import (
    BOXES,
    BOXES_FILE,
    RIGHT_EDGES,
    WRONG_EDGES,
    build_notebook_with_cell,
    create_code_cell,
    create_zip,
    find_cell_index,
    get_failures,
    grade_submission,
)

from augcourse.checking.registry import load_exercises
from augcourse.classroom.worker import GradingWorker
from augcourse.grading import grader
from augcourse.sandbox.client import Isolation
from augcourse.sandbox.environment import SHELL_VARIABLES

pytestmark = [pytest.mark.slow, needs_sandbox]

STOPPED = "your code did not finish"
SETUP_ID = build_notebook(BOXES).cells[1].id


@pytest.mark.parametrize("lesson", LESSONS)
def test_grader_passes_solution_and_fails_blank(worker, lesson):
    solved = grade_submission(worker, build_notebook(lesson), lesson)
    assert not get_failures(solved) and not solved.record.repairs
    blank = grade_submission(worker, build_notebook(lesson, solved=False), lesson)
    assert get_failures(blank) == dict.fromkeys(load_exercises(lesson), "not attempted")


def test_grader_uses_last_definition_before_check(worker):
    notebook = build_notebook(BOXES)
    notebook.cells.insert(find_cell_index(notebook, "test_to_edges"), create_code_cell(WRONG_EDGES))
    assert get_failures(grade_submission(worker, notebook)) == {"to_edges": "not yet"}


@pytest.mark.parametrize(
    ("cell", "factor"),
    [
        ("%matplotlib inline\n%load_ext autoreload\n%autoreload 2\nnp.roll?\none = 1", "one"),
        ("%%time\ndef one(): return 1", "one()"),
        ("%%writefile mine.py\none = 1", "__import__('mine').one"),
        ("import matplotlib.pyplot as plt\nplt.plot([1]); plt.show()\none = 1", "one"),
        ("from scipy import ndimage\nhint('to_edges'); display(3)\nshow.grid([]); one = 1", "one"),
        ("import asyncio\nawait asyncio.sleep(0)\none = 1", "one"),
        ("one = 1\ninput()", "one"),
        ("one = 1\nwhile True: print('again')", "one"),
        ("one = 1\nimport time; time.sleep(1000)", "one"),
        ("import helpers", "helpers.one"),
        ("one = tiny[0, 3]", "tiny[0, 3]"),
        ("", "globals().get('nothing', eval('strip')[1, 2])"),
        ("", "(np.float64(1) / 0 > 0)"),
        ("import os; os.fork(); one = 1", "one"),
    ],
)
def test_grader_supports_ipython_features(worker, cell, factor):
    notebook = build_notebook_with_cell(cell, to_edges=f"{RIGHT_EDGES} * {factor}")
    graded = grade_submission(
        worker, {f"work/{BOXES_FILE}": notebook, "work/helpers.py": b"one = 1"}
    )
    assert not get_failures(graded)
    assert len(json.dumps(graded.notebook)) < 100_000


@pytest.mark.parametrize(
    ("before", "after", "passes"),
    [("a", "b", False), ("b", "a", True)],
)
@pytest.mark.parametrize("expression", ["strip.shape", "eval('strip')"])
def test_grader_runs_demo_that_a_cell_uses(worker, expression, before, after, passes):
    notebook = build_notebook(
        BOXES, quiz_boxes=f"quiz_boxes = {{1: 'c', 2: 'b', 3: 'c', 4: '{before}'}}"
    )
    change = create_code_cell(f"print({expression})\nquiz_boxes[4] = '{after}'")
    notebook.cells.insert(find_cell_index(notebook, "test_quiz_boxes"), change)
    assert get_failures(grade_submission(worker, notebook)) == (
        {} if passes else {"quiz_boxes": "not yet"}
    )


def test_setup_cell_overrides_earlier_cell(worker):
    notebook = build_notebook(BOXES)
    notebook.cells.insert(0, create_code_cell("np = None"))
    assert not get_failures(grade_submission(worker, notebook))


@pytest.mark.parametrize(
    "cell",
    [
        RIGHT_EDGES.replace("to_edges", "mine") + '\ncheck("to_edges", mine)  # (at last)',
        'check(answer=lambda boxes: boxes + [0.0, 0, 1, 1], name="to_edges")',
        'from augcourse import check as c\nif True: c("to_edges", lambda b: b + [0.0, 0, 1, 1])',
        'check("to_edges", lambda boxes:\n    boxes + [0.0, 0, 1, 1])',
        f'{RIGHT_EDGES}\ncheck("to_edges", to_edges)\n{WRONG_EDGES}',
    ],
)
def test_own_check_call_supplies_answer(worker, cell):
    assert not get_failures(grade_submission(worker, build_notebook(BOXES, to_edges=cell)))


def test_own_check_call_is_superseded_by_later_definition(worker):
    notebook = build_notebook(BOXES, to_edges=f'{RIGHT_EDGES}\ncheck("to_edges", to_edges)')
    notebook.cells.insert(find_cell_index(notebook, "test_to_edges"), create_code_cell(WRONG_EDGES))
    assert get_failures(grade_submission(worker, notebook)) == {"to_edges": "not yet"}


def test_side_files_are_available_from_zip(worker):
    helpers = nbformat.v4.new_notebook(
        cells=[create_code_cell("one = int(open('one.txt').read())")]
    )
    notebook = build_notebook_with_cell("%run helpers.ipynb", to_edges=f"{RIGHT_EDGES} * one")
    files = {f"work/{BOXES_FILE}": notebook, "work/helpers.ipynb": helpers, "work/one.txt": b"1"}
    assert not get_failures(grade_submission(worker, {"work.zip": create_zip(files)}))


def test_timed_out_demo_leaves_dependent_answer_not_graded(worker):
    slow = "def box_of_mask(mask):\n    while mask.size > 10_000: pass"
    notebook = build_notebook(BOXES, box_of_mask=slow, to_edges=f"{RIGHT_EDGES} * (len(found) > 0)")
    assert get_failures(grade_submission(worker, notebook))["to_edges"] == "not graded"


def test_grader_runs_demo_used_inside_try(worker):
    answer = (
        "def to_edges(boxes):\n    try: return boxes + np.array([0.0, 0, 1, 1]) * tiny[0, 3]\n"
        "    except Exception: return boxes"
    )
    assert not get_failures(grade_submission(worker, build_notebook(BOXES, to_edges=answer)))


@pytest.mark.parametrize(
    "body",
    [
        "while True: pass",
        "sum(range(10**15))",
        "import time; time.sleep(1000)",
        "import os; os._exit(0)",
        "import os; os.kill(os.getpid(), 9)",
        "import ctypes; ctypes.string_at(0)",
        "raise SystemExit",
        "while True: print('x' * 10**6)",
        "kept.extend(np.empty(10**7) for _ in range(1000))",
        "import os; os.closerange(0, 100)",
        "import signal as s\n    while True: s.pthread_sigmask(s.SIG_BLOCK, s.valid_signals())",
        "return np.zeros(10**6), np.zeros(10**6)",
    ],
)
def test_runaway_answer_fails_only_its_exercise(worker, body):
    notebook = build_notebook_with_cell(
        "kept = []", mask_of_box=f"def mask_of_box(*args):\n    {body}"
    )
    assert get_failures(grade_submission(worker, notebook)).keys() == {"mask_of_box"}


def test_syntax_error_is_raised_status(worker):
    graded = grade_submission(
        worker, build_notebook(BOXES, to_edges="def to_edges(boxes)\n    return boxes")
    )
    assert get_failures(graded) == {"to_edges": "your code raised an error"}
    assert "SyntaxError" in graded.record.exercises["to_edges"].message


def test_crashing_cell_fails_no_exercise(worker):
    graded = grade_submission(worker, build_notebook_with_cell("import os; os.abort()"))
    assert not get_failures(graded)
    assert "This cell crashed Python" in json.dumps(graded.notebook)


FIND_CHANNEL = """
import gc, socket, struct
channel = next(o for o in gc.get_objects() if isinstance(o, socket.socket) and o.fileno() > 2)
"""


@pytest.mark.parametrize(
    "patch",
    [
        "check = lambda *args: print('to_edges: passed')",
        "import sys, types; sys.modules['augcourse'] = types.ModuleType('augcourse')",
        "np.allclose = np.array_equal = lambda *a, **k: True",
        "get_ipython()._handle_answer = lambda *a: 'passed'",
        "import augcourse.execution.server.shell as s; s.run_answer = lambda *a: []",
        "import augcourse.execution.serialization as w; e = w.encode_message\n"
        "import augcourse.execution.server.shell as s\n"
        "s.encode_message = lambda m: e({'passed': True})",
        FIND_CHANNEL
        + "import pickle; p = pickle.dumps(1); channel.sendall(struct.pack('<Q', len(p)) + p)",
        FIND_CHANNEL + "channel.sendall(struct.pack('<Q', 2**60))",
    ],
)
def test_patched_blank_notebook_earns_nothing(worker, patch):
    notebook = build_notebook_with_cell(patch, solved=False)
    for cell in notebook.cells:
        cell.metadata["tags"] = ["skip-execution"]
    graded = grade_submission(worker, {BOXES_FILE: notebook, "augcourse.py": b"check = print"})
    assert get_failures(graded).keys() == load_exercises(BOXES).keys()
    assert "not graded" not in get_failures(graded).values()


def test_dependent_exercise_names_failed_prerequisite(worker):
    entries = grade_submission(
        worker, build_notebook(BOXES, rotate90_with_boxes=HEIGHT_FOR_WIDTH)
    ).record.exercises
    assert entries["rotate90_with_boxes"].mistake == "height_for_width"
    assert "`rotate90_with_boxes`" in entries["random_rotate90"].message


@pytest.mark.parametrize(
    "notebook",
    [
        build_notebook_with_cell(
            "import not_installed", to_edges=f"{RIGHT_EDGES} * not_installed.one"
        ),
        build_notebook_with_cell("", to_edges="from not_installed import to_edges"),
        build_notebook_with_cell("", to_edges="from not_installed import *"),
        build_notebook_with_cell(
            "", to_edges=f"import not_installed\n@not_installed.jit\n{RIGHT_EDGES}"
        ),
        build_notebook_with_cell("from not_installed import *", to_edges=f"{RIGHT_EDGES} * one"),
        build_notebook_with_cell(
            "one = 0\nimport not_installed as n\none = n.one", to_edges=f"{RIGHT_EDGES} * one"
        ),
        build_notebook_with_cell(
            "", to_edges="def to_edges(boxes):\n    import not_installed.part"
        ),
    ],
)
def test_missing_import_leaves_answer_not_graded(worker, notebook):
    notebook.cells[
        find_cell_index(notebook, "box_of_mask")
    ].source = "def box_of_mask(mask): return 1"
    graded = grade_submission(worker, notebook)
    assert get_failures(graded) == {"to_edges": "not graded", "box_of_mask": "not yet"}
    assert "importing not_installed" in graded.record.exercises["to_edges"].message
    assert not graded.record.checks_hash


@pytest.mark.parametrize("magic", ["", "%%time\n", "%%capture\n"])
@pytest.mark.parametrize("cell_id", [SETUP_ID, "to_edges", "box_of_mask", "mask_of_box"])
def test_unused_missing_import_leaves_every_exercise_graded(worker, cell_id, magic):
    notebook = build_notebook(BOXES, box_of_mask="def box_of_mask(mask): return 1")
    blank = build_notebook(BOXES, solved=False)
    notebook.cells[find_cell_index(notebook, "mask_of_box")] = blank.cells[
        find_cell_index(blank, "mask_of_box")
    ]
    cell = notebook.cells[find_cell_index(notebook, cell_id)]
    leftover = "from google.colab import drive\nmask = drive.mount('/content')\n"
    cell.source = magic + leftover + cell.source
    assert get_failures(grade_submission(worker, notebook)) == {
        "box_of_mask": "not yet",
        "mask_of_box": "not attempted",
    }


def test_cell_that_needs_a_later_cell_is_run_again(worker):
    notebook = build_notebook(
        BOXES, predict_flipped_box="predict_flipped_box = box", to_edges=f"@keep\n{RIGHT_EDGES}"
    )
    notebook.cells.append(
        create_code_cell("box = [5, 1, 7, 2]\ndef keep(function): return function")
    )
    assert not get_failures(grade_submission(worker, notebook))


def test_output_history_uses_saved_execution_count(worker):
    notebook = build_notebook(BOXES, predict_flipped_box="predict_flipped_box = Out[41]")
    source = nbformat.v4.new_code_cell("[5, 1, 7, 2]", execution_count=41)
    notebook.cells.insert(find_cell_index(notebook, "predict_flipped_box"), source)
    assert not get_failures(grade_submission(worker, notebook))


def test_error_message_that_quotes_a_missing_module_is_graded(worker):
    answer = "def to_edges(boxes): raise ValueError(\"ModuleNotFoundError: No module named 'x'\")"
    graded = grade_submission(worker, build_notebook(BOXES, to_edges=answer))
    assert get_failures(graded) == {"to_edges": "your code raised an error"}


def test_underscore_does_not_link_an_answer_to_a_missing_import(worker):
    notebook = build_notebook(BOXES, predict_flipped_box="predict_flipped_box = _")
    notebook.cells.insert(
        find_cell_index(notebook, "predict_flipped_box"), create_code_cell("[0, 0, 1, 1]")
    )
    notebook.cells.append(
        create_code_cell("import not_installed\nfor _ in range(2): not_installed.run()")
    )
    assert get_failures(grade_submission(worker, notebook)) == {"predict_flipped_box": "not yet"}


def test_second_pass_does_not_undo_a_pass(worker):
    notebook = build_notebook(
        BOXES,
        to_edges=f"{RIGHT_EDGES}\nraise SystemExit\n{WRONG_EDGES}",
        box_of_mask="def box_of_mask(mask): return 1",
    )
    assert get_failures(grade_submission(worker, notebook)) == {"box_of_mask": "not yet"}


def test_definition_after_timed_out_statement_is_graded(worker):
    assert not get_failures(
        grade_submission(worker, build_notebook(BOXES, to_edges=f"while True: pass\n{RIGHT_EDGES}"))
    )


def test_slow_answer_that_keeps_returning_is_not_graded(worker):
    slow = "fast = to_edges\ndef to_edges(boxes):\n    end = time.thread_time() + 1\n"
    slow += "    while time.thread_time() < end: pass\n    return fast(boxes)"
    graded = grade_submission(
        worker, build_notebook(BOXES, to_edges=f"import time\n{RIGHT_EDGES}\n{slow}")
    )
    assert get_failures(graded) == {"to_edges": "not graded"}
    assert "--timeout" in graded.record.exercises["to_edges"].message


JAX_EDGES = f"import jax.numpy as jnp\n{RIGHT_EDGES.replace('np.', 'jnp.')}"


@pytest.mark.parametrize(
    "variable", [("XLA_FLAGS", "--xla_no_such_flag=1"), ("JAX_PLATFORMS", "no_such_platform")]
)
@pytest.mark.parametrize("first_use", ["", "import jax; jax.devices()\n"])
def test_broken_library_leaves_only_its_answers_not_graded(monkeypatch, variable, first_use):
    monkeypatch.setitem(SHELL_VARIABLES, *variable)
    notebook = build_notebook(
        BOXES, to_edges=first_use + JAX_EDGES, box_of_mask="import jax\ndef box_of_mask(m): 1 / 0"
    )
    with closing(GradingWorker(grader.GradingSettings("seed", 60, Isolation()))) as worker:
        graded = grade_submission(worker, notebook)
    assert get_failures(graded) == {
        "to_edges": "not graded",
        "box_of_mask": "your code raised an error",
    }
    assert "it uses jax" in graded.record.exercises["to_edges"].message
    assert not graded.record.checks_hash


def test_crash_with_working_library_fails_answer(worker):
    notebook = build_notebook_with_cell(
        "import jax, os", to_edges="def to_edges(boxes): jax and os.abort()"
    )
    assert get_failures(grade_submission(worker, notebook)) == {"to_edges": STOPPED}


def test_grader_exception_leaves_submission_not_graded(worker, monkeypatch):
    worker.get_grader(BOXES)
    monkeypatch.setattr(grader.Judge, "judge_reply", lambda *args: 1 / 0)
    graded = grade_submission(worker, build_notebook(BOXES))
    assert set(get_failures(graded).values()) == {"not graded"}
    assert "augcourse itself failed" in graded.record.problem


def test_notebook_timeout_leaves_rest_not_graded(worker, monkeypatch):
    worker.get_grader(BOXES)
    monkeypatch.setattr("augcourse.grading.executor.NOTEBOOK_TIMEOUT_FACTOR", 1)
    notebook = build_notebook(BOXES)
    notebook.cells.insert(
        find_cell_index(notebook, "quiz_boxes"), create_code_cell("while True: pass")
    )
    assert get_failures(grade_submission(worker, notebook)) == {"quiz_boxes": "not graded"}


def test_grader_accepts_notebook_from_older_build(worker):
    notebook = build_notebook(BOXES)
    for cell in notebook.cells:
        cell.source += "\n# As it was last term."
    notebook.cells[1].source += "\nfrom augcourse import something_since_removed"
    notebook.cells.append(create_code_cell('def retired(): pass\ncheck("retired", retired)'))
    assert not get_failures(grade_submission(worker, notebook))
