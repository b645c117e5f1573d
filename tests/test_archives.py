"""`augcourse.archives`."""

import ast
import io
import stat
import struct
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from augcourse import archives
from augcourse.archives import DamagedArchiveError, LimitExceededError, UnsafeReason, open_zip
from augcourse.errors import CourseError

CENTRAL_HEADER = b"PK\x01\x02"
FLAGS_OFFSET = 8
UNCOMPRESSED_SIZE_OFFSET = 24
LOCAL_HEADER_BYTES = 30


def build_zip(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def patch_central_header(content, offset, field_format, value):
    """Overwrites one field of the first entry's header in the central directory."""
    patched = bytearray(content)
    struct.pack_into(field_format, patched, content.index(CENTRAL_HEADER) + offset, value)
    return bytes(patched)


METHOD_OFFSET = 10
DEFLATE64_ZIP = patch_central_header(build_zip({"a": b"1"}), METHOD_OFFSET, "<H", 9)


@pytest.fixture
def write_zip(tmp_path):
    def write_zip(content):
        (path := tmp_path / "a.zip").write_bytes(content)
        return path

    return write_zip


def list_entries(path, max_files=10, max_megabytes=None):
    with open_zip(path, max_files, max_megabytes) as entries:
        return entries


@pytest.mark.parametrize("compression", archives.SUPPORTED_COMPRESSION)
def test_open_zip_yields_files_with_normalized_paths(write_zip, compression):
    files = {"z/": b"", "z\\": b"", ".": b"", "z//./b.txt": b"123", "a\\é": b""}
    with open_zip(write_zip(build_zip(files, compression)), max_files=5) as archive:
        actual = [(e.parts, e.name, e.size, e.read(), e.unsafe_reason) for e in archive]
    assert actual == [
        (("z", "b.txt"), "z/b.txt", 3, b"123", None),
        (("a", "é"), "a/é", 0, b"", None),
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, UnsafeReason.ESCAPES) for name in ("../a", "a/../b", "a\\..\\b", "/a", "C:\\a")),
        ("a..b", None),
        ("a" * 255, None),
        ("é" * 128, UnsafeReason.NAME_TOO_LONG),
        ("a/" * 500 + "b", UnsafeReason.NAME_TOO_LONG),
    ],
    ids=lambda value: str(value)[:12],
)
def test_entry_unsafe_reason_depends_on_path(write_zip, name, expected):
    (entry,) = list_entries(write_zip(build_zip({name: b""})))
    assert entry.unsafe_reason is expected


@pytest.mark.parametrize("file_type", [stat.S_IFLNK, stat.S_IFIFO])
def test_entry_is_unsafe_unless_regular_file(write_zip, file_type):
    member = zipfile.ZipInfo("a")
    member.external_attr = (file_type | 0o777) << 16
    (entry,) = list_entries(write_zip(build_zip({member: b"target"})))
    assert entry.unsafe_reason is UnsafeReason.LINK


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (patch_central_header(build_zip({"a": b"1"}), FLAGS_OFFSET, "<H", 1), "ENCRYPTED"),
        (DEFLATE64_ZIP, "UNSUPPORTED_COMPRESSION"),
    ],
    ids=["encrypted", "deflate64"],
)
def test_entry_read_rejects_undecodable_entry(write_zip, content, expected):
    with open_zip(write_zip(content), max_files=1) as archive:
        (entry,) = archive
        assert entry.unsafe_reason is UnsafeReason[expected]
        with pytest.raises(DamagedArchiveError):
            entry.read()


def test_entry_read_isolates_damage_to_one_entry(write_zip):
    content = bytearray(build_zip({"a": b"a" * 99, "b": b"b"}))
    content[LOCAL_HEADER_BYTES + 2] ^= 0xFF
    with open_zip(write_zip(bytes(content)), max_files=2) as archive:
        damaged, intact = archive
        with pytest.raises(DamagedArchiveError):
            damaged.read()
        assert intact.read() == b"b"


@pytest.mark.parametrize("method", archives.SUPPORTED_COMPRESSION)
def test_entry_read_decodes_supported_method(write_zip, method):
    with open_zip(write_zip(build_zip({"a": b"ab" * 99}, method)), max_files=1) as (entry,):
        assert (entry.unsafe_reason, entry.read()) == (None, b"ab" * 99)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_entry_read_is_bounded_when_declared_size_is_false(write_zip, method):
    content = build_zip({"a": bytes(30_000_000)}, method)
    content = patch_central_header(content, UNCOMPRESSED_SIZE_OFFSET, "<L", 10)
    with open_zip(write_zip(content), max_files=1) as archive:
        (entry,) = archive
        tracemalloc.start()
        try:
            with pytest.raises(DamagedArchiveError):
                entry.read()
            _, peak_bytes = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    lzma_dictionary_bytes = 2**23 if method == zipfile.ZIP_LZMA else 0
    assert peak_bytes < 5_000_000 + lzma_dictionary_bytes


def test_entry_read_is_not_limited_by_central_directory_limit(write_zip):
    content = bytes(archives.MAX_CENTRAL_DIRECTORY_MEGABYTES * 10**6 + 1)
    with open_zip(write_zip(build_zip({"a": content}, zipfile.ZIP_STORED)), max_files=1) as archive:
        assert [entry.read() for entry in archive] == [content]


@pytest.mark.parametrize("length", [0, 4, 40, -1])
def test_open_zip_rejects_truncated_input(write_zip, length):
    with pytest.raises(DamagedArchiveError, match=r"a\.zip is damaged, truncated or not a zip"):
        list_entries(write_zip(build_zip({"a": b"1"})[:length]))


def test_open_zip_propagates_other_errors(write_zip, tmp_path):
    with pytest.raises(FileNotFoundError):
        list_entries(tmp_path / "missing.zip")
    with pytest.raises(ValueError, match="caller"), open_zip(write_zip(build_zip({})), max_files=0):
        raise ValueError("caller")


def test_open_zip_counts_directories_against_max_files(write_zip):
    content = build_zip({"a/": b"", "a/b": b""})
    assert len(list_entries(write_zip(content), max_files=2)) == 1
    with pytest.raises(LimitExceededError):
        list_entries(write_zip(content), max_files=1)


def test_open_zip_rejects_oversized_central_directory(write_zip, monkeypatch):
    monkeypatch.setattr(archives, "MAX_CENTRAL_DIRECTORY_MEGABYTES", 1e-4)
    with pytest.raises(LimitExceededError):
        list_entries(write_zip(build_zip(dict.fromkeys("abc", b""))))


@pytest.mark.parametrize("name", ["a", "a/"])
def test_open_zip_limits_size_and_ratio(write_zip, monkeypatch, name):
    path = write_zip(build_zip({name: bytes(2_000_000)}))
    list_entries(path, max_megabytes=2)
    with pytest.raises(LimitExceededError):
        list_entries(path, max_megabytes=1)
    monkeypatch.setattr(archives, "RATIO_EXEMPT_MEGABYTES", 1)
    with pytest.raises(LimitExceededError):
        list_entries(path, max_megabytes=2)


def test_open_zip_with_max_megabytes_rejects_unsupported_compression(write_zip):
    path = write_zip(DEFLATE64_ZIP)
    with pytest.raises(CourseError, match="Unzip it"):
        list_entries(path, max_megabytes=1)


def test_module_parses_on_python_3_12():
    ast.parse(Path(archives.__file__).read_text(encoding="utf-8"), feature_version=(3, 12))
