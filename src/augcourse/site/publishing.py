"""Copying a built site to its output directory, replacing only the files of an earlier build."""

from pathlib import Path

from augcourse.errors import CourseError
from augcourse.files import write_bytes_atomic

# Lists the relative paths of the site's files, one per line.
MANIFEST_NAME = ".augcourse-site"


def prepare_directory(directory: Path) -> None:
    """Create the output directory if necessary, and verify that a site may be written to it.

    Args:
        directory: The output directory.

    Raises:
        CourseError: If it is not empty and has no manifest.
    """
    directory.mkdir(parents=True, exist_ok=True)
    if any(directory.iterdir()) and not (directory / MANIFEST_NAME).is_file():
        raise CourseError(
            f"{directory} is not empty, and is not a site that this command built. "
            "Name a new or empty directory."
        )


def publish_site(html_directory: Path, directory: Path) -> None:
    """Replace the site in the output directory. Other files, such as `.git` or `CNAME`, are kept.

    Args:
        html_directory: The new site.
        directory: The output directory.

    Raises:
        CourseError: If `prepare_directory` raises, or a file that is not in the manifest would be
            overwritten. No file is changed then.
    """
    prepare_directory(directory)
    manifest = directory / MANIFEST_NAME
    old = set(manifest.read_text(encoding="utf-8").splitlines()) if manifest.exists() else set()
    new, existing = _list_files(html_directory), _list_files(directory)
    if conflicts := new & existing - old:
        raise CourseError(
            f"The site was not built, because it would overwrite {directory / min(conflicts)}, "
            "which this command did not write. Move that file away."
        )
    # Listed before they are written, so that the next build can complete an interrupted one.
    _write_manifest(manifest, old | new)
    for name in old & existing:
        (directory / name).unlink()
    for name in new:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (html_directory / name).copy(directory / name)
    _write_manifest(manifest, new)


def _list_files(root: Path) -> set[str]:
    return {path.relative_to(root).as_posix() for path in root.rglob("*") if not path.is_dir()}


def _write_manifest(manifest: Path, names: set[str]) -> None:
    write_bytes_atomic(manifest, "".join(f"{name}\n" for name in sorted(names)).encode())
