"""JupyterLab on loopback, in a real browser."""

import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from support.course import build_environment

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_browser = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

expect.set_options(timeout=90_000)


def launch_browser(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


def open_page(browser, address):
    """With cookies of its own."""
    window = browser.new_context(base_url=address, viewport={"width": 1200, "height": 1000})
    window.set_default_timeout(90_000)
    return window.new_page()


@contextmanager
def serve_jupyter(directory, *command):
    """Run `python -m command`, which starts a Jupyter server, and give a page logged in to it."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    env = build_environment(directory, JUPYTER_PORT=str(port), JUPYTER_TOKEN=token)
    settings = directory / "jupyter_config_dir"
    settings.mkdir(exist_ok=True)
    (settings / "jupyter_server_config.py").write_text(
        "c.LabApp.news_url = None\nc.LabApp.extension_manager = 'readonly'\n"
        "c.LabApp.check_for_updates_class = 'jupyterlab.NeverCheckForUpdate'\n"
        "c.LabApp.expose_app_in_browser = True"
    )
    server = subprocess.Popen([sys.executable, "-m", *command], cwd=directory, env=env)
    try:
        while True:
            assert server.poll() is None, "the server did not start"
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        with sync_playwright() as playwright:
            page = open_page(launch_browser(playwright), f"http://127.0.0.1:{port}")
            page.goto(f"/?token={token}")
            yield page
    finally:
        server.terminate()
        server.wait(60)


def run_lab_command(page, name):
    """Do what one of JupyterLab's menu items does, and wait for it."""
    page.evaluate("async name => { await window.jupyterapp.commands.execute(name) }", name)


def replace_and_run_cell(page, containing, source):
    """Replace what a cell holds, and run it."""
    select_cell(page, containing).locator(".cm-content").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(source)
    page.keyboard.press("Shift+Enter")


def select_cell(page, containing):
    """Scroll to the open notebook's first code cell with that text, once its kernel is ready."""
    panel = page.evaluate(
        """async text => {
            const panel = window.jupyterapp.shell.currentWidget;
            await panel.sessionContext.ready;
            await panel.sessionContext.session.kernel.info;
            const index = panel.content.widgets.findIndex(
                cell => cell.model.type == 'code' && cell.model.sharedModel.source.includes(text));
            panel.content.activeCellIndex = index;
            await panel.content.scrollToItem(index, 'start');
            return panel.id;
        }""",
        containing,
    )
    cell = page.locator(f"#{panel} .jp-Cell.jp-mod-active")
    expect(cell).to_contain_text(containing)
    return cell
