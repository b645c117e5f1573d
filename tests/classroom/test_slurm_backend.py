"""How `SlurmBackend` handles failed tasks, on a fake queue. tests/cluster uses the real Slurm."""

import pickle
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from augcourse.classroom import slurm_backend
from augcourse.classroom.slurm_backend import ERROR_FILE, SlurmBackend
from augcourse.classroom.worker import GradingJob
from augcourse.errors import CourseError

STUDENTS = [f"s{index}" for index in range(40)]


@dataclass
class FakeSlurm:
    """Runs each task immediately. A task crashes when it reaches one of `crashing_students`."""

    crashing_students: set = field(default_factory=set)
    node_error: str = ""
    squeue_failure_count: int = 0
    array_sizes: list = field(default_factory=list)

    def submit_array(self, directory, chunks):
        self.array_sizes.append(len(chunks))
        if self.node_error:
            (directory / ERROR_FILE).write_text(self.node_error)
            return
        for chunk in chunks:
            for index, job in chunk:
                if job.student in self.crashing_students:
                    break
                (directory / f"{index}.result").write_bytes(pickle.dumps(job.student))

    def run_command(self, command, *_):
        if command == "squeue" and self.squeue_failure_count:
            self.squeue_failure_count -= 1
            raise CourseError("squeue failed")
        return "MaxArraySize            = 3" if command == "scontrol" else ""


@pytest.fixture
def run_backend(tmp_path, monkeypatch):
    """Runs a job for each student, and appends those with a result to `completed`."""

    def run(slurm, students, completed):
        for name, value in {
            "REQUIRED_COMMANDS": (),
            "MIN_QUEUE_POLL_SECONDS": 0,
            "MAX_QUEUE_POLL_SECONDS": 0,
            "RESULT_POLL_SECONDS": 0,
            "FILESYSTEM_LAG_SECONDS": 0,
            "_run_command": slurm.run_command,
            "is_up_to_date": lambda job, settings: job.student == "unchanged",
        }.items():
            monkeypatch.setattr(slurm_backend, name, value)
        monkeypatch.setattr(SlurmBackend, "_submit_array", slurm.submit_array)
        monkeypatch.setattr(SlurmBackend, "close", lambda self: None)
        jobs = [GradingJob("06_boxes", student, Path(), Path()) for student in students]
        for job, result in SlurmBackend(16, None, None, tmp_path, print).run_jobs(jobs):
            assert result == (None if job.student == "unchanged" else job.student)
            completed.append(job.student)

    return run


@given(st.integers(1, 5000), st.integers(1, 1001))
def test_split_indices_covers_each_index_once(total, max_chunks):
    chunks = slurm_backend._split_indices(total, max_chunks)
    assert [index for chunk in chunks for index in chunk] == list(range(total))
    assert len(chunks) <= max_chunks and all(chunks)


def test_array_respects_max_array_size_and_leaves_no_files(run_backend, tmp_path):
    run_backend(slurm := FakeSlurm(), STUDENTS, completed := [])
    assert sorted(completed) == sorted(STUDENTS)
    assert slurm.array_sizes == [3]
    assert not list(tmp_path.iterdir())


def test_unchanged_submission_submits_no_array(run_backend):
    run_backend(slurm := FakeSlurm(), ["unchanged"], completed := [])
    assert completed == ["unchanged"] and not slurm.array_sizes


def test_crashing_submissions_do_not_block_others(run_backend):
    crashing, completed = {"s0", "s1", "s2", "s3", "s20"}, []
    with pytest.raises(CourseError, match="leaving 5 submissions"):
        run_backend(FakeSlurm(crashing, squeue_failure_count=3), STUDENTS, completed)
    assert sorted(completed) == sorted(set(STUDENTS) - crashing)


def test_node_error_is_raised_without_retry(run_backend):
    with pytest.raises(CourseError, match="On the compute node: no bubblewrap"):
        run_backend(slurm := FakeSlurm(node_error="no bubblewrap"), STUDENTS, [])
    assert len(slurm.array_sizes) == 1
