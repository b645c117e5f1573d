"""Timeouts and resource limits for one notebook."""

MAX_NOTEBOOK_MEGABYTES = 100
CELL_TIMEOUT_SECONDS = 60
# The timeout for all of a notebook's cells and answers, as a multiple of that for one cell.
NOTEBOOK_TIMEOUT_FACTOR = 20
# CPU time for one call of an answer. JAX compiles each operation for each shape, in whichever
# lesson it is used.
ANSWER_TIMEOUT_SECONDS = 10
JAX_ANSWER_TIMEOUT_SECONDS = 30
# The time between interrupting a cell and killing its process.
INTERRUPT_GRACE_SECONDS = 2
# The number of failed statements in one cell that are reported to the grader.
MAX_REPORTED_FAILURES = 100

# The remaining limits apply only in class grading.
MAX_CELLS = 2_000
MAX_SOURCE_CHARACTERS = 2_000_000
MAX_FILES = 1_000
MAX_SIDE_FILE_MEGABYTES = 20

MAX_MEMORY_BYTES = 2 * 2**30
# For each of /tmp and /dev/shm.
MAX_DISK_BYTES = 64 * 2**20
# Processes and threads together.
MAX_TASKS = 128
MAX_OPEN_FILES = 128
