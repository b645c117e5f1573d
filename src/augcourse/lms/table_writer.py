"""Encoding rows as CSV or xlsx, so that a spreadsheet never evaluates text as a formula."""

import csv
import io
import re

type CellValue = str | float
type Rows = list[list[CellValue]]

MAX_COLUMN_WIDTH = 40

# A formula can start a cell, or follow a semicolon, which is the delimiter in some locales.
_FORMULA_START = re.compile(r"""(^|;)(?=[ "]*[=+@-].)""")
_CONTROL_CHARACTER = re.compile("[\0-\x1f\x7f-\x9f\ufffe\uffff]")


def encode_csv(rows: Rows) -> bytes:
    """Encodes `rows` as CSV.

    Args:
        rows: The cells. Control characters become spaces, and formula-like text gets a `'` prefix.

    Returns:
        UTF-8 with a byte-order mark, without which Excel misreads accents.
    """

    def format_cell(value: CellValue) -> str:
        if isinstance(value, str):
            return _FORMULA_START.sub(r"\1'", _CONTROL_CHARACTER.sub(" ", value))
        return f"{value:.10g}"

    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(format_cell, row) for row in rows)
    return buffer.getvalue().encode("utf-8-sig")


def encode_xlsx(rows: Rows) -> bytes:
    """Encodes `rows` as an xlsx workbook with one sheet, "Marks".

    Args:
        rows: Rows of equal length, the header first. Each non-empty string becomes a text cell.

    Returns:
        The content of the file.
    """
    from openpyxl import Workbook
    from openpyxl.cell import Cell, WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Marks")
    sheet.freeze_panes = "B2"
    for column_number, values in enumerate(zip(*rows, strict=True), 1):
        width = min(max(len(str(value)) for value in values) + 3, MAX_COLUMN_WIDTH)
        sheet.column_dimensions[get_column_letter(column_number)].width = width

    def create_cell(value: CellValue, is_header: bool) -> Cell | float | None:
        if not isinstance(value, str):
            return value
        if not value:
            return None
        cell = WriteOnlyCell(sheet, _CONTROL_CHARACTER.sub(" ", value))
        # openpyxl treats "=..." as a formula, and so would Excel once the cell was edited.
        cell.data_type, cell.number_format = "s", "@"
        if is_header:
            cell.font = Font(name="Calibri", size=11, bold=True)
        return cell

    for index, row in enumerate(rows):
        sheet.append([create_cell(value, is_header=not index) for value in row])
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()
