"""The sidebar repeats the index: each heading there is a group, and its links are the pages.

So the Markdown needs no directives, and a page that the index leaves out fails the build.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from sphinx.application import Sphinx

_ENTRANCE = """\
<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={0}.html">
<title>expressivity</title>
<a href="{0}.html">The manual</a>
"""


def toctree(entries: Iterable[str], caption: str = "") -> str:
    options = [":hidden:", f":caption: {caption}"] if caption else [":hidden:"]
    return "\n".join(["", "```{toctree}", *options, "", *entries, "```", ""])


def add_sidebar(app: Sphinx, page: str, source: list[str]) -> None:
    if page != app.config.root_doc:
        return
    for section in source[0].split("\n## ")[1:]:
        # A page is listed by a link that begins an item of a list.
        links = re.findall(r"^(?:-|\d+\.) \[(.+?)\]\((\S+)\.(?:md|ipynb)\)", section, re.MULTILINE)
        entries = [f"{title} <{path}>" for title, path in links]
        source[0] += toctree(entries, caption=section.partition("\n")[0])


def write_entrance(app: Sphinx, error: Exception | None) -> None:
    Path(app.outdir, "index.html").write_text(_ENTRANCE.format(app.config.root_doc))


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_sidebar)
    app.connect("build-finished", write_entrance)
