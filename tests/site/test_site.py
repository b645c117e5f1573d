"""`augcourse site`: the pages, the API reference, and the absence of answers and local paths."""

import fcntl
import html
import importlib
import inspect
import posixpath
import re
import shutil
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright
from support.browser import launch_browser, needs_browser
from support.course import ROOT, import_peer

from augcourse import audit, extras
from augcourse.authoring.source import parse_lesson_source
from augcourse.checking.registry import load_exercises
from augcourse.cli import main
from augcourse.course import INSTALLED_COURSE, WELCOME, Course
from augcourse.errors import CourseError

pytestmark = pytest.mark.slow
import_peer("myst_nb")

from augcourse.site import cache, execution, publishing  # noqa: E402
from augcourse.site.build import PART_TITLES  # noqa: E402

LEAKY_LESSON = "99_leaky"
# One from each part, as every page adds a second to the build.
LESSONS = INSTALLED_COURSE.resolve_lessons("1,6,10,13")
EXECUTED_LESSONS = ("06_boxes", LEAKY_LESSON)
MODULE_BY_API_PAGE = {
    "api/augcourse": "augcourse",
    "api/pipeline": "augcourse.pipeline",
    "api/data": "augcourse.data",
    "api/survey": "augcourse.data.survey",
    "api/show": "augcourse.show",
    "api/kit": "augcourse.checking.kit",
}
# A lesson that tries to leak its answers in every way. Each answer contains "secret".
LEAKY_SOURCE = """\
# %% [markdown]
# # Lesson 99: Leaky
#
# A quokka costs $\\lambda^2$. See [boxes][other] and [flips](../06_boxes/06_boxes.ipynb#2.-Flips).
#
# [other]: ../06_boxes/06_boxes.ipynb

# %% tags=["setup"]
import inspect, os, sys, tempfile, warnings

from IPython.display import HTML, display
from tqdm.auto import tqdm

from augcourse import check, data, hint, show

# %% tags=["answer"]
def negative(image):
    ### BEGIN SOLUTION
    warnings.warn("x")  # secret one
    secret_two = 1 - image  # So that black becomes white.
    return secret_two
    ### END SOLUTION


settings = ...
### BEGIN SOLUTION
settings = {"secret three": 0.5,
            "flip": 1}
print("secret four")
show.grid([data.photo("cat")])
### END SOLUTION

# %% tags=["check"]
check("negative", negative)

# %%
for _ in range(2):
    hint("negative")

# %%
print(inspect.getsource(negative))

# %%
settings

# %%
show.slider(lambda image, gain: negative(image) * gain, data.photo("cat") / 255, gain=[0, 0.5, 1])

# %% [markdown]
# **Guess first.** See [the start][other].
#
# [other]: ../welcome.ipynb

# %%
print("scale:", data.scale("gpu"), sum(tqdm(range(3), "progress bar")))
print(os.getcwd(), tempfile.mkdtemp(), data.__file__, sys.executable)

# %%
display(HTML("<table><tr><td>a report</td></tr></table>"))

# %% [markdown] tags=["written"] name="why" points=2
# This is secret five, the model answer.
#
# BEGIN MARK SCHEME
#
# And this is secret six.
#
# END MARK SCHEME
"""


def create_course(root):
    ignore_other_lessons = shutil.ignore_patterns(
        *(f"{name}*" for name in {*INSTALLED_COURSE.list_lessons()} - {*LESSONS})
    )
    for name in ("autograde_tests", "solutions", "data", "docs"):
        shutil.copytree(ROOT / name, root / name, ignore=ignore_other_lessons)
    course = Course(root)
    course.get_source_path(LEAKY_LESSON).parent.mkdir()
    course.get_source_path(LEAKY_LESSON).write_text(LEAKY_SOURCE, encoding="utf-8")
    shutil.copy(course.get_checks_path(WELCOME), course.get_checks_path(LEAKY_LESSON))
    return course


def run_site_command(course, *args):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("augcourse.cli.site.INSTALLED_COURSE", course)
        patch.setenv("XDG_CACHE_HOME", str(course.root / "cache"))
        # Most lessons take too long to run, so they are made to require a missing extra.
        patch.setitem(extras.MODULES_BY_EXTRA, "absent", ("no_such_module",))
        patch.setattr(
            extras, "EXTRA_BY_LESSON", dict.fromkeys({*LESSONS} - {*EXECUTED_LESSONS}, "absent")
        )
        return CliRunner().invoke(main, ["site", *map(str, args)], catch_exceptions=False)


@pytest.fixture(scope="module")
def course(shared_directory):
    """A course with its site in `site/` and the output in `build.log`, built once for all workers."""
    root = shared_directory / "site-course"
    with (shared_directory / "site.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            result = run_site_command(create_course(root), root / "site")
            assert result.exit_code == 0, result.output
            (root / "build.log").write_text(result.output)
    return Course(root)


@pytest.fixture(scope="module")
def site(course):
    return course.root / "site"


@pytest.fixture(scope="module")
def pages(site):
    """The parsed HTML files, by relative path without the suffix."""
    return {
        name.removesuffix(".html"): BeautifulSoup(content, "html.parser")
        for name, content in read_files(site).items()
        if name.endswith(".html")
    }


def read_files(directory):
    paths = [path for path in directory.rglob("*") if path.is_file()]
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def remove_whitespace(text):
    return "".join(text.split())


def iter_file_texts(site):
    """Yield each file's name and its text, both as stored and as a browser or Jupyter would show it."""
    for name, content in read_files(site).items():
        text = content.decode(errors="ignore")
        if name.endswith(".html"):
            text += html.unescape(re.sub(r"<[^>]*>", "", text))
        if name.endswith(".ipynb"):
            text += " ".join(cell.source for cell in nbformat.reads(text, 4).cells)
        yield name, remove_whitespace(text)


def collect_secrets(lessons):
    """Return the lessons' answer lines, hints and verdicts, without whitespace."""
    blanks = [
        nbformat.read(INSTALLED_COURSE.get_blank_path(name), 4)
        for name in INSTALLED_COURSE.list_notebooks()
    ]
    public_text = remove_whitespace(
        " ".join(cell.source for blank in blanks for cell in blank.cells)
    )
    secrets = {"BEGINSOLUTION", "Traceback(most", "Hint1of"}
    for lesson in lessons:
        source = INSTALLED_COURSE.get_source_path(lesson).read_text(encoding="utf-8")
        answers = re.findall(r"### BEGIN SOLUTION\n(.*?)### END SOLUTION", source, re.DOTALL)
        texts = [line for answer in answers for line in answer.splitlines()]
        texts += [hint for exercise in load_exercises(lesson).values() for hint in exercise.hints]
        secrets |= {
            text
            for text in map(remove_whitespace, texts)
            if len(text) > 15 and text not in public_text
        }
        secrets |= {f"{name}:passed" for name in load_exercises(lesson)}
    return secrets


def test_site_contains_no_answer_hint_or_verdict(site):
    secrets = collect_secrets([WELCOME, *LESSONS])
    assert len(secrets) > 150
    for name, text in iter_file_texts(site):
        assert not re.findall("secret_?(?:one|two|three|four|five|six)", text), name
        if not name.startswith("_images/"):
            assert not [secret for secret in secrets if secret in text], name
    assert b"quokka" in read_files(site)["searchindex.js"]
    assert b'"secret' not in read_files(site)["searchindex.js"]


def test_api_reference_contains_no_answer_from_any_lesson(pages):
    text = remove_whitespace(" ".join(pages[name].article.text for name in MODULE_BY_API_PAGE))
    secrets = collect_secrets(INSTALLED_COURSE.list_notebooks())
    assert not [secret for secret in secrets if secret in text]


@pytest.mark.parametrize(("page", "module_name"), MODULE_BY_API_PAGE.items())
def test_api_reference_covers_every_export(pages, page, module_name):
    module, article = importlib.import_module(module_name), pages[page].article
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value)):
            assert article.find("dt", id=f"{module_name}.{name}"), name
        else:
            assert re.search(rf"\b{name}\b", article.get_text(" ")), name
    assert not article.select(".problematic, .system-message")
    assert "Alias for field" not in article.text


def test_api_reference_renders_docstring_sections(pages):
    page = pages["api/augcourse"]
    description = page.find(id="augcourse.audit").find_next_sibling("dd")
    headings = [term.text for term in description.select(".field-list > dt")]
    assert headings == ["Parameters:", "Returns:", "Raises:"]
    parameters = [name.text for name in description.select("li strong")]
    assert parameters == list(inspect.signature(audit).parameters)
    assert "unjudged" in page.find(id="augcourse.auditing.report.Report").parent.text
    assert page.find(id="augcourse.auditing.report.Report.passed")
    assert page.find(id="augcourse.auditing.report.Finding")


def test_images_come_from_demonstrations_and_downloads_are_blank(site, pages):
    for page in pages.values():
        assert not page.select(".tag_answer .cell_output, .tag_check .cell_output")
    displayed = {image["src"] for page in pages.values() for image in page.select(".tag_given img")}
    assert displayed == {name for name in read_files(site) if name.startswith("_images/")}
    assert len(pages["06_boxes"].select(".cell_output img")) > 10
    assert "Same as the published boxes: True" in pages["06_boxes"].text
    directories = {path.name for path in site.iterdir() if path.is_dir()}
    assert directories == {"_downloads", "_images", "_static", "api", "notebooks"}
    for name in (WELCOME, *LESSONS):
        download = site / pages[name].select_one("a[download]")["href"]
        assert download.read_bytes() == INSTALLED_COURSE.get_blank_path(name).read_bytes()


def test_site_contains_no_local_path(site):
    local_paths = [f"{path}/" for path in (ROOT, sys.prefix, tempfile.gettempdir(), Path.home())]
    for name, text in iter_file_texts(site):
        if not name.startswith("_images/"):
            assert not [path for path in local_paths if path in text], name


def test_lesson_page_shows_only_publishable_outputs(pages):
    page = pages[LEAKY_LESSON]
    outputs = " ".join(output.text for output in page.select(".cell_output"))
    assert "scale: cpu 3" in page.select_one("details:not([open])").text
    assert "progress bar" not in outputs and "a slider for gain" in outputs
    assert len(page.select(".cell_output img")) == 1
    assert page.select_one(".cell_output td").text == "a report"
    assert page.select_one(".written").text.strip() == "YOUR ANSWER HERE"
    assert page.select_one("img.maths")["alt"] == r"\lambda^2"
    links = {link.text: link["href"] for link in page.select("article a.reference")}
    assert links == {
        "boxes": "06_boxes.html",
        "flips": "06_boxes.html#flips",
        "the start": "welcome.html",
    }
    assert [output.text.strip()[:12] for output in pages[WELCOME].select(".cell_output")] == [
        "JAX will use"
    ]


def test_build_reports_omissions_and_no_sphinx_warning(course, pages):
    log = (course.root / "build.log").read_text()
    assert f"{LESSONS[0]}: shown without its outputs, because it needs no_such_module" in log
    assert log.count("output, which quotes an answer") == 2
    assert "WARNING" not in log and "ERROR" not in log
    assert "appear when you run" in pages[LESSONS[0]].select_one(".note").text


def test_links_resolve_and_load_nothing_from_other_hosts(site, pages):
    ids = {
        f"{name}.html": {tag["id"] for tag in page.select("[id]")} for name, page in pages.items()
    }
    for name, page in pages.items():
        for tag in page.select("[href], [src]"):
            link = urlsplit(tag.get("href") or tag["src"])
            if link.scheme or link.netloc:
                assert tag.name == "a" or link.scheme == "data", (name, tag)
                continue
            relative = unquote(link.path) or posixpath.basename(f"{name}.html")
            target = posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))
            assert (site / target).is_file(), (name, tag)
            assert not link.fragment or link.fragment in ids[target], (name, tag)
        assert not page.select("article :is(h2, h3):not(:has(.headerlink))")


def test_navigation_orders_pages_by_part(pages):
    order = ["index"]
    while next_link := pages[order[-1]].select_one(".next-page"):
        target = posixpath.join(posixpath.dirname(order[-1]), next_link["href"])
        order.append(posixpath.normpath(target).removesuffix(".html"))
    reference = ["cheat-sheet", "api/index", *MODULE_BY_API_PAGE, "credits"]
    assert order == ["index", WELCOME, *LESSONS, LEAKY_LESSON, *reference]
    parts = pages["index"].select(".sidebar-tree .caption")
    assert [part.text for part in parts] == [*PART_TITLES.values(), "Reference"]
    assert parts[1].find_next("a")["href"] == "06_boxes.html"
    assert "Aitzol Berasategi" in pages["06_boxes"].text
    assert "Aitzol Berasategi" in pages["credits"].text


@needs_browser
def test_site_works_in_browser_from_file_urls(site):
    with sync_playwright() as playwright:
        page = launch_browser(playwright).new_page()
        requested_urls, errors = [], []
        page.on("request", lambda request: requested_urls.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("requestfailed", lambda request: errors.append(request.url))
        page.goto((site / "index.html").as_uri())
        page.get_by_placeholder("Search").fill("quokka")
        page.keyboard.press("Enter")
        expect(page.locator("ul.search a")).to_have_text(["Lesson 99: Leaky"])
        page.locator("ul.search a").click()

        result = page.get_by_text("scale: cpu")
        expect(page.locator("details")).to_be_visible()
        expect(result).to_be_hidden()
        page.locator("summary").click()
        expect(result).to_be_visible()

        page.goto((site / "cheat-sheet.html").as_uri())
        assert re.search(rb"/Count (\d+)", page.pdf(format="A4"))[1] in (b"1", b"2")
        page.set_viewport_size({"width": 375, "height": 700})
        for name in ("index", "06_boxes", "cheat-sheet", *MODULE_BY_API_PAGE):
            page.goto((site / f"{name}.html").as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert not errors
    assert all(url.startswith((site.as_uri(), "data:")) for url in requested_urls)


def test_rebuild_uses_cache_and_removes_unselected_lessons(course, site, tmp_path):
    directory = shutil.copytree(site, tmp_path / "site")
    (directory / "CNAME").write_text("mine")
    log = run_site_command(course, directory, "--lessons", "99").output
    assert log.count("unchanged since its last run") == 2 and "WARNING" not in log
    published = read_files(directory)
    assert published["CNAME"] == b"mine"
    assert not [name for name, content in published.items() if b"06_boxes.html" in content]
    assert {name for name in published if name[0].isdigit()} == {f"{LEAKY_LESSON}.html"}


def test_cache_key_depends_on_code_and_data_but_not_prose(tmp_path):
    course = create_course(tmp_path)

    def compute_key(source):
        course.get_source_path(LEAKY_LESSON).write_text(source, encoding="utf-8")
        cells = execution.select_cells(parse_lesson_source(course, LEAKY_LESSON))
        return cache.compute_key(course, LEAKY_LESSON, cells)

    first = compute_key(LEAKY_SOURCE)
    assert compute_key(LEAKY_SOURCE.replace("quokka", "wombat")) == first
    assert compute_key(LEAKY_SOURCE.replace("1 - image", "1.0 - image")) != first
    (tmp_path / "data/photos/cat.jpg").write_bytes(b"")
    assert compute_key(LEAKY_SOURCE) != first


@pytest.mark.parametrize(
    ("code", "message"), [("1 / 0", "ZeroDivisionError"), ("import os; os._exit(1)", "crashed")]
)
def test_execute_cells_reports_failing_cell(code, message):
    cells = [nbformat.v4.new_code_cell(source) for source in ("x = 1", code, "x = 2")]
    with pytest.raises(
        CourseError, match=rf"(?s)of {LEAKY_LESSON} failed:\s+{re.escape(code)}.*{message}"
    ):
        execution.execute_cells(LEAKY_LESSON, cells)


def test_build_rejects_non_empty_directory_before_executing(tmp_path):
    directory = tmp_path / "thesis"
    directory.mkdir()
    (directory / "index.html").write_text("mine")
    result = run_site_command(Course(tmp_path), directory)
    assert result.exit_code == 1 and "is not a site that this command built" in result.output
    assert read_files(tmp_path) == {"thesis/index.html": b"mine"}


def test_publish_site_replaces_only_files_in_manifest(tmp_path):
    html_directory, directory = tmp_path / "built", tmp_path / "site"
    html_directory.mkdir()
    (html_directory / "old.html").write_text("ours")
    publishing.publish_site(html_directory, directory)
    (html_directory / "old.html").rename(html_directory / "new.html")
    (directory / "new.html").write_text("mine")
    (tmp_path / "outside").write_text("mine")
    (directory / publishing.MANIFEST_NAME).write_text("old.html\n../outside\n")
    before = read_files(tmp_path)
    with pytest.raises(CourseError, match=r"would overwrite .*new\.html"):
        publishing.publish_site(html_directory, directory)
    assert read_files(tmp_path) == before

    (directory / "new.html").rename(directory / "mine.html")
    publishing.publish_site(html_directory, directory)
    assert set(read_files(directory)) == {publishing.MANIFEST_NAME, "mine.html", "new.html"}
    assert (tmp_path / "outside").exists()
