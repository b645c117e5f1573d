"""Reading a submitted directory, and selecting the notebook in it to grade."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from nbformat import NotebookNode

from augcourse import limits
from augcourse.archives import DamagedArchiveError, LimitExceededError, open_zip
from augcourse.checking.registry import load_exercises, map_lessons_to_courses
from augcourse.course import Course
from augcourse.errors import CourseError
from augcourse.grading.identification import compute_lesson_coverage, identify_lesson
from augcourse.notebooks.io import get_course_metadata, parse_notebook, require_notebook_size
from augcourse.notebooks.repair import RepairedNotebook, repair_notebook
from augcourse.notebooks.symbols import analyze_symbols
from augcourse.text import replace_surrogates

# nbgrader's exchange adds these to a submission.
TIMESTAMP_FILE = "timestamp.txt"
SECRET_FILE = "submission_secret.txt"
RECEIPT_FILES = (TIMESTAMP_FILE, SECRET_FILE)
MAX_RECEIPT_BYTES = 1_000
CHECKPOINT_DIRECTORY = ".ipynb_checkpoints"
EXPORT_SUFFIXES = (".html", ".htm", ".pdf", ".py", ".docx")
MAX_LISTED_FILES = 5
# The key in `unreadable` for the submitted directory itself.
_ROOT_KEY = "the folder"
_TOO_MANY_FILES = f"it has over {limits.MAX_FILES:,} files"


@dataclass
class SubmissionFiles:
    """A submission's files, by relative path. A zip's entries are under the zip's own path.

    Attributes:
        content: The bytes of each file that was read.
        unreadable: The reason for each that was not. `hash_files` covers this text, so rewording a
            reason makes a stored submission count as new.
    """

    content: dict[str, bytes] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)

    def get_side_files(self, notebook_name: str, code: str) -> dict[str, bytes]:
        """Select the files that a notebook can open.

        Args:
            notebook_name: The notebook's key in `content`.
            code: Its code. Another notebook is included only if this names it.

        Returns:
            The files under the notebook's directory, by path relative to that.
        """
        prefix = notebook_name[: notebook_name.rfind("/") + 1]
        files = {
            name.removeprefix(prefix): data
            for name, data in self.content.items()
            if name.startswith(prefix) and len(data) <= limits.MAX_SIDE_FILE_MEGABYTES * 1e6
        }
        return {
            name: data for name, data in files.items() if name in code or not _is_notebook(name)
        }


def read_submission(directory: Path) -> SubmissionFiles:
    """Read every file under `directory`, and in its zips. No link is followed."""
    files = SubmissionFiles()
    for name, path in _list_files(directory):
        if len(files.content) + len(files.unreadable) >= limits.MAX_FILES:
            return SubmissionFiles(unreadable={_ROOT_KEY: _TOO_MANY_FILES})
        try:
            if not path.is_file(follow_symlinks=False):
                raise CourseError("it is a link or a device, not an ordinary file")
            _require_within_size_limit(files, name, path.stat().st_size)
            if name.lower().endswith(".zip"):
                _read_zip_entries(files, name, path)
            else:
                files.content[name] = path.read_bytes()
        except DamagedArchiveError:
            files.unreadable[name] = "it is a damaged or encrypted zip"
        except LimitExceededError:
            files.unreadable[name] = _TOO_MANY_FILES
        except CourseError as error:
            files.unreadable[name] = str(error)
        except OSError as error:
            files.unreadable[name] = f"it cannot be read ({error.strerror})"
    return files


def read_receipts(directory: Path) -> dict[str, bytes]:
    """Return the content of the `RECEIPT_FILES` that a submission's `directory` has, by name."""
    return {
        path.name: path.read_bytes()
        for path in map(directory.joinpath, RECEIPT_FILES)
        if path.is_file(follow_symlinks=False) and path.stat().st_size < MAX_RECEIPT_BYTES
    }


def hash_files(files: SubmissionFiles) -> str:
    """Return the SHA-256 hex digest by which a stored record identifies a submission."""
    contents = {name: hashlib.sha256(data).hexdigest() for name, data in files.content.items()}
    return hashlib.sha256(ascii((contents, files.unreadable)).encode()).hexdigest()


def select_notebook(
    files: SubmissionFiles, lesson: str, course: Course, released: NotebookNode
) -> tuple[str, RepairedNotebook]:
    """Find the one notebook that holds a student's answers.

    Args:
        files: The submission.
        lesson: The lesson that it should be.
        course: The course that contains the lesson.
        released: The blank notebook that the student was given.

    Returns:
        The notebook's key in `files.content`, and its repaired cells.

    Raises:
        CourseError: There is no such notebook, or there are several. The message says why.
    """
    problems = dict(files.unreadable)
    candidates: dict[str, RepairedNotebook] = {}
    for name, content in files.content.items():
        if _is_notebook(name) or (content[:1] == b"{" and b'"nbformat"' in content):
            try:
                candidates[name] = _repair_as_lesson(
                    parse_notebook(content), lesson, course, released
                )
            except CourseError as error:
                problems[name] = str(error)

    # Jupyter's checkpoints are older versions, which matter only if nothing else has answers.
    answered_checkpoints = []
    for name in [*candidates, *problems]:
        if CHECKPOINT_DIRECTORY in name.split("/"):
            problems.pop(name, None)
            if name in candidates and _extract_answer_lines(candidates.pop(name)):
                answered_checkpoints.append(name)

    expected_name = f"{lesson}.ipynb"
    names = sorted(candidates, key=lambda name: (name != expected_name, name))
    name_by_answers = {
        lines: name
        for name in reversed(names)
        if (lines := _extract_answer_lines(candidates[name]))
    }
    if len(name_by_answers) > 1:
        raise CourseError(f"{' and '.join(sorted(name_by_answers.values()))} hold different work")
    # Beside a file that cannot be read, a blank notebook does not prove that nothing was answered.
    if not name_by_answers:
        exercises = load_exercises(lesson, course)
        exports = [
            name for name, data in files.content.items() if _is_export(name, data, exercises)
        ]
        problems |= dict.fromkeys(exports, "it is an export, not a notebook")
        problems |= dict.fromkeys(answered_checkpoints, "only this checkpoint has answers in it")
        if problems or not candidates:
            others = ", ".join(list(files.content)[:MAX_LISTED_FILES])
            absence = f"there is no notebook, only {others}" if others else "the directory is empty"
            raise CourseError(_format_problems(problems) or absence)

    name = next(iter(name_by_answers.values()), names[0])
    selected = candidates[name]
    if name != expected_name:
        selected.repairs.insert(0, f"{name} was graded as {expected_name}")
    if problems:
        selected.repairs.append(f"skipped {_format_problems(problems)}")
    return name, selected


def is_ignored_name(name: str) -> bool:
    """Return whether a file or directory called `name` is hidden or a tool's by-product."""
    hidden = name.startswith(".") and name not in ("..", CHECKPOINT_DIRECTORY)
    return hidden or name in ("__MACOSX", "__pycache__")


def _repair_as_lesson(
    notebook: NotebookNode, lesson: str, course: Course, released: NotebookNode
) -> RepairedNotebook:
    if len(notebook.cells) > limits.MAX_CELLS:
        raise CourseError(f"it has over {limits.MAX_CELLS:,} cells")
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    if sum(map(len, code)) > limits.MAX_SOURCE_CHARACTERS:
        raise CourseError(f"it has over {limits.MAX_SOURCE_CHARACTERS:,} characters of code")
    lessons = map_lessons_to_courses(course)
    actual = identify_lesson(notebook, "", lessons)
    if actual and actual != lesson:
        # A private lesson may be a copy of another, with the same exercise names.
        shared = load_exercises(actual, lessons[actual]).keys() & load_exercises(lesson, course)
        declared_other = shared and get_course_metadata(notebook, "lesson") == actual
        if declared_other or compute_lesson_coverage(notebook, lessons)[lesson] < 0.5:
            raise CourseError(f"it is the lesson {actual}")
    repaired = repair_notebook(notebook, released)
    if not (actual and any(c.role in ("answer", "written") and c.number for c in repaired.cells)):
        raise CourseError("it has none of the lesson's answers")
    return repaired


def _extract_answer_lines(notebook: RepairedNotebook) -> tuple[str, ...]:
    """Return the lines that the student typed, without comments. Empty for a blank of any build."""
    edited = [
        cell
        for cell in notebook.cells
        if cell.edited and cell.source.strip() and (cell.kind == "code" or cell.role == "written")
    ]
    names = {cell.name for cell in notebook.cells if cell.role == "answer"}
    if not any(c.role != "own" or analyze_symbols(c.source).defines & names for c in edited):
        return ()
    lines = (
        (line.partition("#")[0] if cell.kind == "code" else line).rstrip()
        for cell in edited
        for line in cell.source.splitlines()
    )
    return tuple(filter(None, lines))


def _list_files(directory: Path) -> Iterator[tuple[str, Path]]:
    if directory.is_symlink():
        yield _ROOT_KEY, directory
        return
    for parent, subdirectories, names in directory.walk():
        subdirectories[:] = sorted(name for name in subdirectories if not is_ignored_name(name))
        for name in sorted(names):
            path = parent / name
            relative = replace_surrogates(path.relative_to(directory).as_posix())
            # `walk` lists a link to a directory among the files. It is not part of the submission.
            if not (is_ignored_name(name) or relative in RECEIPT_FILES or path.is_dir()):
                yield relative, path


def _read_zip_entries(files: SubmissionFiles, zip_name: str, path: Path) -> None:
    max_files = limits.MAX_FILES - len(files.content) - len(files.unreadable)
    with open_zip(path, max_files=max_files) as entries:
        for entry in entries:
            if any(map(is_ignored_name, entry.parts)):
                continue
            # The name is only a key: nothing is extracted outside the sandbox.
            name = f"{zip_name}/{entry.name}"
            try:
                if name.lower().endswith(".zip"):
                    raise CourseError("it is a zip inside a zip")
                _require_within_size_limit(files, name, entry.size)
            except CourseError as error:
                files.unreadable[name] = str(error)
            else:
                files.content[name] = entry.read()


def _require_within_size_limit(files: SubmissionFiles, name: str, size: int) -> None:
    may_be_notebook = _is_notebook(name) or name.lower().endswith(".zip")
    megabytes = limits.MAX_SIDE_FILE_MEGABYTES
    if may_be_notebook:
        require_notebook_size(size)
        megabytes = 2 * limits.MAX_NOTEBOOK_MEGABYTES
    counted = (
        d for other, d in files.content.items() if may_be_notebook or not _is_notebook(other)
    )
    if size + sum(map(len, counted)) > megabytes * 1e6:
        raise CourseError(f"with it, such files would pass {megabytes} MB")


def _is_notebook(name: str) -> bool:
    """Browsers and mail programs may append a suffix to ".ipynb"."""
    other_suffixes = (*EXPORT_SUFFIXES, ".zip", ":zone.identifier")
    return ".ipynb" in name.rpartition("/")[2].lower() and not name.lower().endswith(other_suffixes)


def _is_export(name: str, content: bytes, exercises: Iterable[str]) -> bool:
    if name.lower().endswith(".py"):
        return any(exercise.encode() in content for exercise in exercises)
    return name.lower().endswith(EXPORT_SUFFIXES)


def _format_problems(problems: Mapping[str, str]) -> str:
    listed = list(problems.items())[:MAX_LISTED_FILES]
    return "; ".join(f"{name}: {problem}" for name, problem in listed)
