"""Mapping a roster's column headings to student fields."""

import re
from dataclasses import dataclass

from augcourse.errors import CourseError
from augcourse.lms.students import normalize_name
from augcourse.lms.table_reader import Table

# The comma-separated headings that are recognised for each field, in order of preference.
HEADINGS_BY_FIELD = {
    "login": "hub login, SIS login ID, username, login, login ID, login name, user login, NetID, "
    "network ID, user, account, Benutzername, Anmeldename, nom d'utilisateur, identifiant, "
    "nombre de usuario, usuario, gebruikersnaam",
    "number": "student ID, SIS user ID, SIS ID, user ID, ID number, student number, student no, "
    "student ID number, matriculation number, roll number, roll no, SID, UID, Matrikelnummer, "
    "ID-Nummer, numéro d'identification, número de ID, studentnummer, ID",
    "email": "email, email address, student email, mail, E-Mail-Adresse, adresse de courriel, "
    "courriel, dirección de correo, correo, correo electrónico, e-mailadres",
    "first_name": "first name, first names, given name, given names, forename, forenames, first, "
    "student first name, Vorname, prénom, nombre, voornaam",
    "last_name": "last name, surname, family name, last, student last name, Nachname, "
    "Familienname, nom de famille, apellido, apellidos, achternaam",
    "name": "full name, student name, sortable name, student, name, display name, "
    "first name / last name, first name / surname, vollständiger Name, nom complet, nom, "
    "nombre completo, naam",
    "lms_user_id": "LMS user ID, LMS ID, Canvas user ID, Canvas ID",
    "role": "role, roles",
    "participant": "identifier",
}
ID_FIELDS = ("login", "number", "email")

_KEYS_BY_FIELD = {
    field: [normalize_name(heading) for heading in headings.split(",")]
    for field, headings in HEADINGS_BY_FIELD.items()
}
_KNOWN_KEYS = {key for keys in _KEYS_BY_FIELD.values() for key in keys}
_ID_KEYS = [key for field in ID_FIELDS for key in _KEYS_BY_FIELD[field]]


@dataclass(frozen=True)
class ColumnMapping:
    """Which column holds each field.

    Attributes:
        indices: The column index of "id", and of each key of `HEADINGS_BY_FIELD` that is in use.
        is_canvas: Whether the headings are those of a Canvas gradebook export.
    """

    indices: dict[str, int]
    is_canvas: bool

    def extract_fields(self, cells: list[str]) -> dict[str, str]:
        """Returns the text of each mapped field in `cells`. It is empty if the row is too short."""
        return {field: "".join(cells[index : index + 1]) for field, index in self.indices.items()}


def score_header(cells: list[str], id_column: str | None = None) -> int:
    """Scores a row as a candidate for the header.

    Args:
        cells: The row's cells.
        id_column: The heading of the id column, or None to accept any of `ID_FIELDS`.

    Returns:
        The number of recognised headings, or 0 if none of them can be the id column.
    """
    keys = {_normalize_heading(cell) for cell in cells}
    id_keys = keys.intersection(_list_id_keys(id_column))
    return len(keys & _KNOWN_KEYS | id_keys) if id_keys else 0


def map_columns(table: Table, id_column: str | None = None) -> ColumnMapping:
    """Chooses a non-empty column for each field that has one.

    Args:
        table: The roster or worksheet.
        id_column: The heading of the id column, or None for the first of `ID_FIELDS` present.

    Returns:
        The mapping. It never has "name" together with "first_name" or "last_name".

    Raises:
        CourseError: If there is no id column, or two columns share a heading but not their values.
    """
    keys = [_normalize_heading(cell) for cell in table.header]
    nonempty = {index for _, cells in table.rows for index, cell in enumerate(cells) if cell}
    is_canvas = "sisloginid" in keys or "sisuserid" in keys
    keys_by_field = _KEYS_BY_FIELD | {"id": _list_id_keys(id_column)}
    if is_canvas:
        # Only Canvas's "ID" is known to be the LMS user id, by which it matches imported marks.
        keys_by_field["lms_user_id"] = ["id", *_KEYS_BY_FIELD["lms_user_id"]]
    indices = {}
    for field, accepted_keys in keys_by_field.items():
        for accepted in accepted_keys:
            matches = [i for i, key in enumerate(keys) if key == accepted and i in nonempty]
            if len({str([cells[i : i + 1] for _, cells in table.rows]) for i in matches}) > 1:
                raise CourseError(f"Two columns are headed {table.header[matches[0]]}. Rename one.")
            if matches:
                indices[field] = matches[0]
                break
    if "id" not in indices:
        expected = f"headed {id_column}" if id_column else "of logins, student ids or emails"
        raise CourseError(
            f"There is no non-empty column {expected}. The headings seem to be: "
            f"{', '.join(filter(None, table.header))[:300]}. The file needs a header row, and "
            "--id-column HEADING selects the column of ids."
        )
    name_fields = {"first_name", "last_name"}
    # "Name" is the surname next to "First name", and the first name next to "Surname".
    if "name" in indices and len(missing := name_fields - indices.keys()) == 1:
        if keys[indices["name"]] in ("name", "nom", "naam"):
            indices[missing.pop()] = indices["name"]
        else:
            indices = {field: i for field, i in indices.items() if field not in name_fields}
    if name_fields <= indices.keys():
        indices.pop("name", None)
    return ColumnMapping(indices, is_canvas)


def _list_id_keys(id_column: str | None) -> list[str]:
    return [_normalize_heading(id_column)] if id_column else _ID_KEYS


def _normalize_heading(heading: str) -> str:
    """Applies `normalize_name` after removing a bracketed suffix, as in "Email (university)"."""
    return normalize_name(re.sub(r"(?<=\w)\s*[(\[].*", "", heading))
