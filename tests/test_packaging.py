"""What is installed, and what importing it loads."""

import ast
import platform
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
import yaml
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from support.course import (
    LESSONS,
    ROOT,
    build_environment,
    build_notebook,
    run_module,
    save_notebook,
)

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
REQUIRED = [Requirement(line) for line in PROJECT["project"]["dependencies"]]


@pytest.mark.parametrize("module", ["augcourse", "augcourse.cli"])
def test_import_loads_no_heavy_library(module):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"jax", "sklearn", "nbgrader", "matplotlib", "scipy"} & set(loaded)


def test_python_version_is_the_same_everywhere():
    version = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
    major, minor = map(int, version.split("."))
    assert PROJECT["project"]["requires-python"] == f">={version},<{major}.{minor + 1}"
    environment_file = yaml.safe_load((ROOT / "environment.yml").read_bytes())
    assert environment_file["dependencies"] == [
        f"python={version}",
        "pip",
        {"pip": ["--constraint=constraints.txt", "."]},
    ]
    for name in ("deploy/bundle.sh", "deploy/install.sh", "hatch_build.py"):
        assert set(re.findall(r"python(3\.\d+)", (ROOT / name).read_text("utf-8"))) == {version}


@pytest.mark.parametrize(("version", "reason"), [((3, 15, 1), "Grain"), ((3, 13, 0), "features")])
def test_build_on_unsupported_python_exits_with_one_line(monkeypatch, tmp_path, version, reason):
    monkeypatch.setattr(platform, "python_version", lambda: ".".join(map(str, version)))
    with pytest.raises(SystemExit, match=rf"^augcourse needs Python 3\.14, .*{reason}.*$"):
        list(WheelBuilder(str(ROOT)).build(directory=str(tmp_path)))


def test_gpu_benchmark_imports_parse_on_python_3_12():
    script = (
        "import sys, checks, gpu, augcourse.show, augcourse.checking.kit, "
        "augcourse.checking.interactive, augcourse.auditing.auditor\n"
        "[getattr(augcourse.show, name) for name in augcourse.show.__all__]\n"
        "print(*(m.__file__ for n, m in sys.modules.items() if n.startswith('augcourse')), sep='\\n')"
    )
    imported = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "benchmarks")
    scripts = [*ROOT.glob("benchmarks/*.py"), *ROOT.glob("autograde_tests/*.py")]
    for path in [*map(Path, imported.decode().splitlines()), *scripts]:
        assert ast.parse(path.read_bytes(), path, feature_version=(3, 12))


def test_constraints_pin_every_requirement_within_its_range():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = dict(line.split(" ;")[0].split("==") for line in lines if not line.startswith("#"))
    assert [str(r) for r in REQUIRED if pins.get(r.name, "0") not in r.specifier] == []


@pytest.mark.slow
def test_wheel_works_outside_checkout(tmp_path):
    run_module("build", "--wheel", "--no-isolation", "--outdir", tmp_path, cwd=ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    assert [p.name for p in (tmp_path / "site").iterdir() if p.suffix != ".dist-info"] == [
        "augcourse"
    ]

    env = build_environment(tmp_path, PYTHONPATH=str(tmp_path / "site"))
    run_module("augcourse", "start", "--copy-only", cwd=tmp_path, env=env)
    assert len(list((tmp_path / "my-lessons").glob("*/*.ipynb"))) == len(LESSONS)
    notebook = build_notebook("06_boxes")
    notebook.cells[
        1
    ].source += f"\nassert data.__file__.startswith({str(tmp_path)!r}); data.scene('dogs')"
    path = save_notebook(notebook, tmp_path / "06_boxes.ipynb")
    assert "raised" not in run_module("augcourse", "check", path, cwd=tmp_path, env=env).stdout
    run_module("augcourse", "class", "init", "class", cwd=tmp_path, env=env)
