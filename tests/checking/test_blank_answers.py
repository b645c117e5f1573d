"""The output, in a real kernel, of a cell that calls a blank answer."""

import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook
from support.course import build_environment

DEFINITIONS = """\
import numbers
from augcourse import check

def shift(image):
    raise NotImplementedError()

def shift_twice(image):
    return shift(shift(image))

class Source:
    def __len__(self):
        raise NotImplementedError()

def unsupported():
    raise NotImplementedError("only grey images")

class Unfinished(NotImplementedError):
    pass

def unfinished():
    raise Unfinished()
"""
BLANK_NAME_BY_CALL = {"shift(1)": "shift", "shift_twice(1)": "shift", "len(Source())": "Source"}
NON_BLANK_CALLS = [
    "unsupported()",
    "unfinished()",
    "raise NotImplementedError()",
    "numbers.Real.__abs__(1)",
]
INSTALL_OTHER_HANDLER = """\
import importlib
from augcourse.checking import interactive

get_ipython().set_custom_exc((KeyError,), lambda *_, **__: print("other handler"))
importlib.reload(interactive)
raise KeyError
"""


@pytest.mark.slow
def test_blank_answer_call_shows_two_lines_without_traceback(tmp_path):
    cells = [
        new_code_cell(code)
        for code in (DEFINITIONS, *BLANK_NAME_BY_CALL, *NON_BLANK_CALLS, INSTALL_OTHER_HANDLER)
    ]
    replies = {}

    def record_reply(cell, execute_reply, **_):
        replies[cell.source] = execute_reply["content"]

    client = NotebookClient(
        new_notebook(cells=cells), allow_errors=True, on_cell_executed=record_reply
    )
    _, *call_cells, handler_cell = client.execute(env=build_environment(tmp_path)).cells

    for cell in call_cells:
        (output,), reply = cell.outputs, replies[cell.source]
        assert (reply["status"], output.output_type) == ("error", "error")
        if name := BLANK_NAME_BY_CALL.get(cell.source):
            first_line, _ = output.traceback
            assert first_line == f"This cell uses `{name}`, which you have not written yet."
            assert reply["ename"] == output.ename == "NotImplementedError"
        else:
            assert "Traceback (most recent call last)" in "".join(output.traceback)
    assert [output.text for output in handler_cell.outputs] == ["other handler\n"]
