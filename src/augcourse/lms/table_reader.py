"""Reading a CSV or xlsx file as the text that a spreadsheet would display."""

import codecs
import csv
import io
import logging
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from augcourse.archives import open_zip, require_size_within
from augcourse.errors import CourseError
from augcourse.lms import limits

logger = logging.getLogger(__name__)

# A short file is valid in many legacy code pages, and the wrong one would silently corrupt names.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
DELIMITERS = ",;\t|"
MAX_HEADER_SEARCH_ROWS = 50
MAX_SHEET_COLUMNS = 100
MAX_SHEET_ROWS = 2**20
# A spreadsheet rounds a number that has more digits.
MAX_EXACT_DIGITS = 15

type HeaderScorer = Callable[[list[str]], int]
# The 1-based line of the file, or row of the sheet, on which a record starts, and its cells' text.
type Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    """The content of a text file or of one sheet.

    Attributes:
        source: The encoding or the sheet that was read, for messages.
        is_workbook: Whether the file is an xlsx.
        header: The cells of the highest-scoring row, or of the first if no row scores.
        rows: The non-empty rows below the header.
    """

    source: str
    is_workbook: bool
    header: list[str]
    rows: list[Row]


def read_table(
    path: Path, score_header: HeaderScorer, sheet: str | None = None, encoding: str | None = None
) -> Table:
    """Reads a table, detecting its format, delimiter and header row from the content.

    Args:
        path: A delimited text file or an xlsx.
        score_header: Scores a row's cells as a header, with 0 for a row that cannot be one.
        sheet: The xlsx sheet to read, or None for the visible sheet that has a header.
        encoding: The encoding of a text file, or None to detect one of `ENCODINGS`.

    Returns:
        The table.

    Raises:
        CourseError: If the file is empty, malformed or too large, or the sheet is ambiguous.
    """
    require_size_within(path, path.stat().st_size, limits.MAX_TABLE_MEGABYTES)
    content = path.read_bytes()
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise CourseError(f"{path} is a legacy .xls or has a password. Save it as .xlsx or CSV.")
    if is_workbook := content.startswith(b"PK\x03\x04"):
        source, rows = _read_workbook(path, content, score_header, sheet)
    else:
        source, rows = _read_text(path, content, score_header, encoding)
    if not rows:
        raise CourseError(f"{path} is empty.")
    header_line, header = max(rows[:MAX_HEADER_SEARCH_ROWS], key=lambda row: score_header(row[1]))
    return Table(source, is_workbook, header, [row for row in rows if row[0] > header_line])


def _read_text(
    path: Path, content: bytes, score_header: HeaderScorer, encoding: str | None
) -> tuple[str, list[Row]]:
    try:
        candidates = [codecs.lookup(encoding).name] if encoding else ENCODINGS
    except LookupError:
        raise CourseError(f"--encoding must name a known encoding, got {encoding}.") from None
    decoded = from_bytes(content, cp_isolation=candidates, threshold=10).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise CourseError(
            f"{path} cannot be read as text. Save it as CSV UTF-8, or use --encoding."
        )

    def score_delimiter(delimiter: str) -> int:
        return _score_table(_parse_csv(path, text, delimiter, strict=False), score_header)

    # `csv` rejects a quotation mark or a line break as the delimiter.
    declared = re.match(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]', text, re.IGNORECASE)
    delimiter = declared[1] if declared else max(DELIMITERS, key=score_delimiter)
    rows = _collect_rows(path, _parse_csv(path, text, delimiter, strict=True))
    return decoded.encoding.replace("_", "-"), rows


def _parse_csv(path: Path, text: str, delimiter: str, strict: bool) -> Iterator[Row]:
    """Yields the non-empty rows. Unless `strict`, a syntax error just ends the iteration."""
    # Spaces after a quoted field are common in typed files, and a strict reader rejects them.
    text = re.sub(rf'" +(?=[\r\n{re.escape(delimiter)}]|\Z)', '"', text)
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line_number = 1
    try:
        for cells in reader:
            if any(cells := [_normalize_cell(cell) for cell in cells]):
                yield line_number, cells
            line_number = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise CourseError(
                f"{path}, line {line_number}: a quotation mark is misplaced ({error})."
            ) from None


def _read_workbook(
    path: Path, content: bytes, score_header: HeaderScorer, sheet_name: str | None
) -> tuple[str, list[Row]]:
    import openpyxl

    # `open_zip` rejects a decompression bomb before openpyxl reads it.
    with (
        open_zip(path, limits.MAX_DOWNLOAD_FILES, 5 * limits.MAX_TABLE_MEGABYTES),
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = {
                sheet.title: _collect_rows(path, _parse_sheet(sheet))
                for sheet in workbook.worksheets
                if (sheet.title == sheet_name if sheet_name else sheet.sheet_state == "visible")
            }
        except CourseError:
            raise
        except Exception:
            # openpyxl has no exception type for a file that it cannot read.
            logger.debug("openpyxl could not read %s", path, exc_info=True)
            raise CourseError(f"{path} is not a readable .xlsx. Save it as .xlsx or CSV.") from None
    if not sheets:
        raise CourseError(
            f"Choose one of {path}'s sheets with --sheet: {', '.join(workbook.sheetnames)}."
        )
    matches = [name for name, rows in sheets.items() if _score_table(rows, score_header)]
    if len(matches) > 1:
        raise CourseError(
            f"{path} lists students on several sheets: {', '.join(matches)}. Choose with --sheet."
        )
    name = matches[0] if matches else max(sheets, key=lambda name: len(sheets[name]))
    return f"sheet {name}", sheets[name]


def _parse_sheet(sheet: Any) -> Iterator[Row]:
    """Yields the non-empty rows."""
    # Some programs declare the wrong dimensions, which would truncate the sheet.
    sheet.reset_dimensions()
    for line_number, row in enumerate(islice(sheet.iter_rows(), MAX_SHEET_ROWS), 1):
        if any(cells := [_normalize_cell(_format_cell(cell)) for cell in row[:MAX_SHEET_COLUMNS]]):
            yield line_number, cells


def _format_cell(cell: Any) -> str:
    value = cell.value
    if type(value) not in (int, float) or value % 1:
        return "" if value is None else str(value)
    if abs(value) >= 10**MAX_EXACT_DIGITS:
        return f"{value:.2E}"
    # Number formats such as 00000, "S"0000 and 00-000 are how a sheet displays numeric ids.
    tokens = re.findall(r'"[^"]*"|\\.|.', cell.number_format.partition(";")[0])
    if "0" not in tokens or not all(token in ("0", "#", "-") or token[1:] for token in tokens):
        return str(int(value))
    digits = list(str(int(value)).zfill(tokens.count("0")))
    first_index, *other_indices = (i for i, token in enumerate(tokens) if token in ("0", "#"))
    for index in reversed(other_indices):
        tokens[index] = digits.pop() if digits else ""
    tokens[first_index] = "".join(digits)
    return "".join(token.strip('"\\') for token in tokens)


def _normalize_cell(cell: str) -> str:
    """Removes invisible characters, extra whitespace, and the escapes that mark a cell as text."""
    cell = " ".join(re.sub("[\ufeff\u200b\u200e\u200f\x1a]", "", cell).split())
    return unicodedata.normalize("NFC", re.sub(r"""^="(.*)"$|^'(?=[\d=+@-])""", r"\1", cell))


def _collect_rows(path: Path, rows: Iterable[Row]) -> list[Row]:
    collected = list(islice(rows, limits.MAX_TABLE_ROWS + 1))
    if len(collected) > limits.MAX_TABLE_ROWS:
        raise CourseError(f"{path} has over {limits.MAX_TABLE_ROWS:,} rows. Nothing was changed.")
    return collected


def _score_table(rows: Iterable[Row], score_header: HeaderScorer) -> int:
    return max((score_header(row[1]) for row in islice(rows, MAX_HEADER_SEARCH_ROWS)), default=0)
