"""The options of `augcourse class grade`. `--help` imports this module, so it must stay light."""

from dataclasses import dataclass

# A shared login node can have hundreds of cores.
MAX_DEFAULT_WORKERS = 16


@dataclass(frozen=True)
class SlurmResources:
    """What each Slurm job requests.

    Attributes:
        account: The account to charge, or None for the user's default.
        partition: The partition, or None for the default.
        time_minutes: The job's time limit.
        memory_gigabytes: The job's memory limit.
    """

    account: str | None
    partition: str | None
    time_minutes: int
    memory_gigabytes: int


@dataclass(frozen=True)
class GradingOptions:
    """How to grade a class.

    Attributes:
        worker_count: The number of submissions to grade concurrently. None means one per core up
            to `MAX_DEFAULT_WORKERS`, or exactly that number on Slurm.
        timeout_seconds: The timeout for one cell or one check.
        sandboxed: Whether students' code runs in bubblewrap.
        ignore_records: Whether to regrade everything, without preserving earlier passes.
        student_pattern: The id of the student to grade, or a glob pattern.
        slurm: The resources of each Slurm job, or None to grade on this machine.
    """

    worker_count: int | None
    timeout_seconds: float
    sandboxed: bool
    ignore_records: bool
    student_pattern: str
    slurm: SlurmResources | None
