"""Chromium, and a JupyterLab of our own on localhost."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
from playwright.sync_api import sync_playwright

PATIENCE = 120  # seconds; a first run compiles

_OFFLINE = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
_LAB_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


@contextmanager
def launched(chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_OFFLINE.split())
        try:
            yield browser
        finally:
            browser.close()


def watched(browser, width=1280, height=720, **options):
    """A new page, with the lists of its `errors` and of the addresses that it `fetched`."""
    page = browser.new_page(viewport={"width": width, "height": height}, **options)
    page.set_default_timeout(1000 * PATIENCE)
    page.errors, page.fetched = [], []
    page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
    page.on("pageerror", lambda error: page.errors.append(error.stack))
    page.on("request", lambda request: page.fetched.append(request.url))
    return page


@contextmanager
def jupyterlab(page, folder, *cells):
    """Open a notebook of these cells in `page`. Yields `run(number, source=None)`.

    That runs one of them, with any new source, and gives what it printed.
    """
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / "lesson.ipynb")
    for plugin, values in _LAB_SETTINGS.items():
        path = folder / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    homes = {
        "JUPYTERLAB_SETTINGS_DIR": folder / "settings",
        "JUPYTERLAB_WORKSPACES_DIR": folder / "workspaces",
        "JUPYTER_RUNTIME_DIR": folder / "runtime",
        "JUPYTER_CONFIG_DIR": folder / "config",
        "JUPYTER_DATA_DIR": folder / "data",
        "IPYTHONDIR": folder / "ipython",
    }
    token = secrets.token_hex()
    options = (
        "--no-browser --allow-root --ip=127.0.0.1 --port=0 --expose-app-in-browser "
        "--LabApp.extension_manager=readonly"
    )
    environment = os.environ | {name: str(path) for name, path in homes.items()}
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options.split()],
            cwd=folder,
            env=environment | {"JUPYTER_TOKEN": token},
            stdout=log,
            stderr=log,
        )
    try:
        page.goto(f"{_address(server, folder)}lab/tree/lesson.ipynb?token={token}")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
            " === 'idle'"
        )
        yield lambda number, source=None: page.evaluate(_RUN, [number, source, 1000 * PATIENCE])
    finally:
        page.goto("about:blank")
        server.terminate()
        server.wait(PATIENCE)


_RUN = """async ([number, source, patience]) => {
    const notebook = jupyterapp.shell.currentWidget.content;
    notebook.activeCellIndex = number;
    if (source) notebook.widgets[number].model.sharedModel.setSource(source);
    const late = new Promise((_, reject) => setTimeout(reject, patience, "the cell did not end"));
    late.catch(() => {});
    await Promise.race([jupyterapp.commands.execute("notebook:run-cell"), late]);
    const outputs = notebook.widgets[number].model.outputs.toJSON();
    return outputs.map((output) => output.text ?? output.evalue ?? "").join("");
}"""


def _address(server, folder):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        time.sleep(0.2)
        if "is running at" in (folder / "server.log").read_text():
            (path,) = (folder / "runtime").glob("jpserver-*.json")
            return json.loads(path.read_text())["url"]
    raise RuntimeError((folder / "server.log").read_text())


def node(page, side, name):
    return page.locator(f'.xp-node[data-key="{side}:{name!a}"] .xp-ring')


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
