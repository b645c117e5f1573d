"""Size limits on rosters and downloads. Separate from `augcourse.limits`, which affects marks."""

MAX_TABLE_MEGABYTES = 20
MAX_TABLE_ROWS = 50_000

MAX_DOWNLOAD_MEGABYTES = 4_000
MAX_DOWNLOAD_FILES = 50_000
MAX_SUBMISSION_MEGABYTES = 200
