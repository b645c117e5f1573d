"""File exchange with a learning management system (LMS): rosters, submissions and marks.

Each command runs through its modules in this order:

- `class roster`: `table_reader`, `columns`, `roster`, `enrolment`.
- `class import`: `download`, `senders`, `matching`, `importer`, `staging`.
- `class export`: `totals`, `exporter`, `table_writer`.
"""
