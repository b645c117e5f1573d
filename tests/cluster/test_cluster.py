"""One lesson end to end, on a real JupyterHub and Slurm. Each test depends on the previous ones.

Run as root: deploy/rehearse.sh "$(which pytest)" -n 0 tests/cluster
"""

import os
import re
import shlex
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import sync_playwright
from support.browser import (
    expect,
    launch_browser,
    open_page,
    replace_and_run_cell,
    run_lab_command,
    select_cell,
)
from support.classroom import parse_grading_counts, read_auto_scores
from support.course import HEIGHT_FOR_WIDTH
from support.submissions import BOXES

INSTALL_ROOT = Path("/srv/augcourse")
CLASS_DIRECTORY = INSTALL_ROOT / "class"
HOME_ROOT = Path("/srv/home")
WAIT_TIMEOUT_SECONDS = 180
ANSWERS = {
    "student1": HEIGHT_FOR_WIDTH.replace("shape[0]", "shape[1]"),
    "student2": HEIGHT_FOR_WIDTH,
}


def start_as_user(user, command, cwd):
    """Start a shell command under the strictest umask that a cluster may set."""
    script = f"umask 077; export PATH={INSTALL_ROOT}/env/bin:$PATH; cd {cwd} && {command}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(["su", "--login", user, "--command", script], **pipes)


def run_as_user(user, command, cwd=CLASS_DIRECTORY, fails=False):
    with start_as_user(user, command, cwd) as process:
        output = process.communicate(timeout=600)[0]
    assert bool(process.returncode) == fails, output
    return output


def wait_until(condition):
    deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def find_grading_processes():
    """Return the processes of the running grading tasks, by Slurm job id."""
    processes = psutil.process_iter(["cmdline", "environ"])
    jobs = [
        process
        for process in processes
        if "submitit.core._submit" in (process.info["cmdline"] or [])
    ]
    return {
        process.info["environ"]["SLURM_JOB_ID"]: process
        for process in jobs
        if process.info["environ"]
    }


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch_browser(playwright)


def log_in(browser, user, path="/hub/"):
    page = open_page(browser, "http://127.0.0.1:8000")
    page.goto(path)
    page.get_by_label("Username").fill(user)
    page.get_by_label("Password").fill(os.environ["PASSWORD"])
    page.get_by_role("button", name="Sign in").click()
    return page


@pytest.fixture(scope="module")
def teacher_page(browser):
    return log_in(browser, "teacher", "/services/formgrader/formgrader")


@pytest.fixture(scope="module")
def student_pages(browser):
    pages = {}
    for user, profile in (("student1", "CPU"), ("student2", "GPU")):
        page = pages[user] = log_in(browser, user)
        page.get_by_label("Run on").select_option(profile)
        page.get_by_role("button", name="Start").click()
    return pages


def click_formgrader_action(page, column, expected_text):
    page.goto("/services/formgrader/formgrader")
    page.locator("tr", has_text=BOXES).locator(f"td.{column} a").click()
    expect(page.locator(".modal", has_text=expected_text)).to_be_visible()


def open_assignment_list(page):
    page.get_by_role("menuitem", name="Nbgrader").click()
    expect(page.get_by_role("menuitem", name="Formgrader")).to_have_count(0)
    page.get_by_role("menuitem", name="Assignment List").click()


def test_hub_rejects_user_outside_class(browser):
    expect(log_in(browser, "outsider").get_by_text("Invalid username or password")).to_be_visible()


def test_formgrader_releases_assignment(teacher_page):
    click_formgrader_action(teacher_page, "release", "Successfully released")


@pytest.mark.parametrize(("user", "cores", "gpu"), [("student1", 2, ""), ("student2", 3, "0")])
def test_student_fetches_solves_and_submits(student_pages, user, cores, gpu, tmp_path):
    page = student_pages[user]
    open_assignment_list(page)
    page.get_by_role("button", name="Fetch", exact=True).click()
    page.locator("#fetched_assignments_list").get_by_text(BOXES).first.click()
    page.locator(".assignment-notebooks").get_by_role("link", name=BOXES).click()
    expect(page.get_by_role("heading", name="Lesson 6")).to_be_visible()
    select_cell(page, "import numpy as np")
    run_lab_command(page, "notebook:run-cell")
    replace_and_run_cell(page, "def rotate90_with_boxes", ANSWERS[user])
    cell = select_cell(page, 'check("rotate90_with_boxes"')
    page.keyboard.press("Control+Enter")
    expect(cell).to_contain_text("passed" if user == "student1" else "the height used in place")
    run_lab_command(page, "docmanager:save")

    (kernel,) = [
        process
        for process in psutil.process_iter(["username", "cmdline"])
        if process.info["username"] == user and "ipykernel_launcher" in process.info["cmdline"]
    ]
    environment = kernel.environ()
    assert environment["SLURM_JOB_ID"] and environment["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"
    assert environment["OPENBLAS_NUM_THREADS"] == environment["NPROC"] == str(cores)
    assert environment["CUDA_VISIBLE_DEVICES"] == gpu
    # The only TCP port receives the output of the kernel's own subprocesses.
    assert len(kernel.net_connections("tcp")) == 1

    page.get_by_role("tab", name="Assignments").click()
    page.get_by_role("button", name="Submit", exact=True).click()
    expect(page.locator("#submitted_assignments_list")).to_contain_text(BOXES)
    page.screenshot(path=tmp_path / "submitted.png")


def test_student_cannot_access_formgrader_or_change_spawner_commands(student_pages):
    page = student_pages["student1"]
    assert page.request.get("/services/formgrader/formgrader").status == 403
    (server,) = [
        process
        for process in psutil.process_iter(["username", "cmdline"])
        if process.info["username"] == "student1"
        and "jupyterhub-singleuser" in process.info["cmdline"]
    ]
    token = {"Authorization": f"token {server.environ()['JUPYTERHUB_API_TOKEN']}"}
    override = {"batch_query_cmd": "true"}
    assert page.request.post("/hub/api/batchspawner", data=override, headers=token).status == 400


def test_collect_rejects_submission_under_another_name():
    run_as_user(
        "student2", f"nbgrader submit {BOXES} --student student1", HOME_ROOT / "student2/augcourse"
    )
    assert "an account other than student1" in run_as_user("teacher", f"nbgrader collect {BOXES}")
    assert "shape[1]" in (CLASS_DIRECTORY / f"submitted/student1/{BOXES}/{BOXES}.ipynb").read_text()


def test_formgrader_autograde_button_runs_course_grader(teacher_page):
    teacher_page.goto(f"/services/formgrader/formgrader/manage_submissions/{BOXES}")
    teacher_page.locator("tr", has_text="student1").locator("td.autograde a").click()
    expect(teacher_page.locator(".modal")).to_contain_text("1 new or changed")
    assert read_auto_scores(CLASS_DIRECTORY)["student1"]["test_rotate90_with_boxes"] == 3
    # The next test counts the submissions that it grades.
    run_as_user("teacher", "rm -r autograded")


def test_slurm_scores_match_local_after_killed_and_cancelled_jobs():
    home = HOME_ROOT / "teacher"
    run_as_user("teacher", f"augcourse class demo local --students 24 --lesson {BOXES}", home)
    run_as_user("teacher", f"cp -r {home}/local/submitted . && cp -r submitted {home}/local")
    run_as_user("teacher", "augcourse class grade", home / "local")

    command = (
        "augcourse class grade --slurm --partition teaching --account course --time 10 --mem 5"
    )
    with start_as_user("teacher", command, CLASS_DIRECTORY) as grading:
        wait_until(lambda: list(CLASS_DIRECTORY.glob("autograded/*/*/*.json")))
        jobs = wait_until(lambda: len(running := find_grading_processes()) == 2 and running)
        (_, killed), (cancelled, _) = jobs.items()
        killed.kill()
        requested = subprocess.check_output(
            ["squeue", "-hj", cancelled, "-o", "%a %P %l %m"], text=True
        )
        subprocess.run(["scancel", "--user", "teacher"], check=True)
        output = grading.communicate(timeout=600)[0]
    assert grading.returncode == 0, output
    assert requested.split()[:4] == ["course", "teaching", "10:00", "5G"]
    assert "Slurm has 2 jobs" in output and "A job ended early" in output
    assert parse_grading_counts(output) == (26, 0) and "attention" not in output
    assert read_auto_scores(CLASS_DIRECTORY) == read_auto_scores(home / "local")
    assert [
        read_auto_scores(CLASS_DIRECTORY)[user]["test_rotate90_with_boxes"] for user in ANSWERS
    ] == [3, 0]
    assert "Slurm has" not in run_as_user("teacher", "augcourse class grade --slurm")


def test_rejected_or_interrupted_run_leaves_no_job():
    before = read_auto_scores(CLASS_DIRECTORY)
    command = "augcourse class grade --slurm --afresh"
    assert "nvalid partition" in run_as_user("teacher", f"{command} --partition none", fails=True)
    with start_as_user("teacher", command, CLASS_DIRECTORY) as grading:
        wait_until(find_grading_processes)
        psutil.Process(grading.pid).children(recursive=True)[0].send_signal(2)
        assert "Traceback" not in grading.communicate(timeout=60)[0]
    wait_until(lambda: not run_as_user("teacher", "squeue --me --noheader"))
    assert read_auto_scores(CLASS_DIRECTORY) == before
    run_as_user("teacher", "augcourse class grade")


def test_feedback_is_readable_only_by_its_student(teacher_page, student_pages, tmp_path):
    click_formgrader_action(teacher_page, "release-feedback", "Successfully released feedback")
    for user, expected_text in (("student1", "3 / 17"), ("student2", "Mistake: height for width")):
        page = student_pages[user]
        page.get_by_role("button", name="Fetch Feedback").click()
        page.get_by_text("view feedback").first.click()
        page.locator(".jp-DirListing-item", has_text=f"{BOXES}.html").dblclick()
        body = page.frame_locator(".jp-HTMLViewer iframe").locator("body")
        expect(body).to_contain_text(f"Feedback for {user}")
        expect(body).to_contain_text(expected_text)
        page.screenshot(path=tmp_path / f"{user}.png")

    for user, other in (("student1", "student2"), ("student2", "student1")):
        (other_page,) = (HOME_ROOT / other / "augcourse").rglob(f"{BOXES}.html")
        url = f"/user/{other}/files/{other_page.relative_to(HOME_ROOT / other / 'augcourse')}"
        headers = {"Referer": student_pages[other].url}
        assert student_pages[other].request.get(url, headers=headers).ok
        assert student_pages[user].request.get(url, headers=headers).status == 403
        (solutions,) = INSTALL_ROOT.glob("env/lib/*/site-packages/augcourse/_course/solutions")
        for path in (
            other_page,
            HOME_ROOT / other / ".local/share/jupyter/nbgrader_cache",
            solutions / BOXES / f"{BOXES}.ipynb",
            CLASS_DIRECTORY / "gradebook.db",
            INSTALL_ROOT / "exchange/class/feedback",
            INSTALL_ROOT / "exchange/class/inbound",
        ):
            command = f"{'ls' if path.is_dir() else 'cat'} {shlex.quote(str(path))}"
            assert path.exists() and "Permission denied" in run_as_user(
                user, command, "/", fails=True
            )


def test_class_workflow_runs_without_hub():
    home = HOME_ROOT / "outsider"
    run_as_user("outsider", f"nbgrader fetch_assignment {BOXES} && nbgrader submit {BOXES}", home)
    assert re.search(
        r"0 of \d+ passed", run_as_user("outsider", f"augcourse check {BOXES}", home, True)
    )
    run_as_user("teacher", f"nbgrader collect {BOXES} && augcourse class grade")
    run_as_user("teacher", f"nbgrader release_feedback {BOXES}")
    run_as_user("outsider", f"nbgrader fetch_feedback {BOXES}", home)
    assert "Feedback for outsider" in next(home.rglob(f"{BOXES}.html")).read_text()
