import os
import re
import shutil
import sys
from contextlib import closing

import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "agg"
# Albumentations would otherwise ask the network for its newest version when imported.
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
os.environ["AUGCOURSE_SCALE"] = "trial"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SLOW_TEST_TIMEOUT_SECONDS = 900


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("slow"):
            item.add_marker(pytest.mark.timeout(SLOW_TEST_TIMEOUT_SECONDS))
        if hasattr(item.module, "import_peer"):
            item.add_marker("extras")
    mark_lessons_with_extra(items)


def mark_lessons_with_extra(items):
    """Their tests skip without the extra, unless AUGCOURSE_REQUIRE_PEERS is set, as it is in CI."""
    from augcourse import extras
    from augcourse.checking.registry import load_exercises

    for lesson, extra in extras.EXTRA_BY_LESSON.items():
        advice = (
            None
            if os.environ.get("AUGCOURSE_REQUIRE_PEERS")
            else extras.describe_missing_extra(extra)
        )
        names = {lesson, f"test_{lesson}", *load_exercises(lesson)}
        for item in items:
            if names & set(re.findall(r"\w+", item.nodeid)):
                item.add_marker("extras")
                item.add_marker(pytest.mark.skipif(bool(advice), reason=f"{lesson}: {advice}"))


def pytest_terminal_summary(terminalreporter):
    reports = [*terminalreporter.getreports("passed"), *terminalreporter.getreports("failed")]
    counts = [
        value for report in reports for name, value in report.user_properties if name == "mutants"
    ]
    if counts:
        generated, passed = map(sum, zip(*counts, strict=True))
        terminalreporter.write_line(
            f"{generated} mutants of {len(counts)} solutions: "
            f"{generated - passed} failed their checks, {passed} passed"
        )


@pytest.fixture(scope="session")
def shared_directory(tmp_path_factory, worker_id):
    """One directory for all the processes of this run."""
    base = tmp_path_factory.getbasetemp()
    return base if worker_id == "master" else base.parent


@pytest.fixture(scope="session", autouse=True)
def enable_jax_compilation_cache(tmp_path_factory):
    """Sweeps over seeds would otherwise spend most of their time compiling the same answers."""
    import jax

    # Not shared between processes: JAX can read an entry that another is still writing.
    jax.config.update("jax_compilation_cache_dir", str(tmp_path_factory.mktemp("compiled")))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


@pytest.fixture(scope="session", autouse=True)
def protect_captured_stderr():
    """absl closes its stream, here pytest's, if nbgrader resets logging inside a `CliRunner`."""
    from absl import logging

    logging.get_absl_handler().python_handler.stream = sys.__stderr__


@pytest.fixture(scope="session")
def execute_lesson(tmp_path_factory, shared_directory):
    """Runs a solved notebook in a kernel, once."""
    import nbformat
    from nbclient import NotebookClient
    from support.course import AT_FULL_SCALE, build_environment, build_notebook

    def execute(lesson):
        cached_path = shared_directory / f"{lesson}.ipynb"
        if not cached_path.exists():
            directory, notebook = tmp_path_factory.mktemp(lesson), build_notebook(lesson)
            scale = "cpu" if lesson in AT_FULL_SCALE else "trial"
            client = NotebookClient(
                notebook, timeout=900, resources={"metadata": {"path": directory}}
            )
            client.execute(env=build_environment(directory, AUGCOURSE_SCALE=scale))
            nbformat.write(notebook, directory / "done")
            (directory / "done").replace(cached_path)
        return nbformat.read(cached_path, 4)

    return execute


@pytest.fixture(autouse=True)
def unset_class_seed(monkeypatch):
    monkeypatch.delenv("AUGCOURSE_SEED", raising=False)


@pytest.fixture(scope="session")
def class_template(tmp_path_factory):
    from augcourse.classroom.initialization import create_class

    directory = tmp_path_factory.mktemp("template") / "class"
    create_class(directory)
    return directory


@pytest.fixture(scope="session")
def worker():
    from augcourse.classroom.worker import GradingWorker
    from augcourse.grading.grader import GradingSettings
    from augcourse.sandbox.client import Isolation

    with closing(GradingWorker(GradingSettings("the secret seed", 2, Isolation()))) as worker:
        yield worker


@pytest.fixture
def class_directory(class_template, tmp_path):
    return shutil.copytree(class_template, tmp_path / "class")
