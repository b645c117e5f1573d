"""The examples in `docs/pipeline.md` and in the docstrings of the packages that lessons import."""

import doctest
import inspect
import re
from dataclasses import fields

import matplotlib.pyplot as plt
import numpy as np
import pytest
from support.course import ROOT

from augcourse import data, pipeline, show

PUBLIC_OBJECTS = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in (data, data.survey, pipeline, show)
    for name in package.__all__
    if callable(getattr(package, name))
}
EXAMPLES = [name for name, value in PUBLIC_OBJECTS.items() if ">>>" in (value.__doc__ or "")]


def test_pipeline_manual_examples_run():
    text, namespace = (ROOT / "docs/pipeline.md").read_text(encoding="utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, namespace)
    assert namespace["batch"].shape == (1, 64, 64, 3) and len(namespace["valid_boxes"]) > 0


@pytest.mark.parametrize("name", EXAMPLES)
def test_docstring_example_gives_documented_output(name, monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))
    # Outside a kernel, this would print the slider's MIME bundle.
    monkeypatch.setattr("IPython.display.display", lambda *args, **kwargs: None)
    namespace = {"data": data, "np": np, "show": show}
    example = doctest.DocTestParser().get_doctest(
        PUBLIC_OBJECTS[name].__doc__, namespace, name, "", 0
    )
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


@pytest.mark.parametrize("name", PUBLIC_OBJECTS)
def test_docstring_documents_each_parameter(name):
    value = PUBLIC_OBJECTS[name]
    documented = set(re.findall(r"^    \**(\w+): ", inspect.getdoc(value), re.MULTILINE))
    parameters = () if value is data.UnreadablePhoto else inspect.signature(value).parameters
    assert set(parameters) <= documented


@pytest.mark.parametrize("field", fields(pipeline.Policy), ids=lambda field: field.name)
def test_policy_docstring_gives_actual_default(field):
    pattern = rf"^    {field.name}: .*?Default\s+(\w+(?:\.\d+)?)"
    match = re.search(pattern, inspect.getdoc(pipeline.Policy), re.MULTILINE | re.DOTALL)
    assert match[1] == str(field.default)
