"""A link to a file or folder of the repository leads to a copy of it in the site."""

import html
import shutil
from pathlib import Path

import pygments
from docutils import nodes
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_for_filename
from sphinx import addnodes
from sphinx.application import Sphinx

_CODE = {".py", ".pyi", ".js", ".css", ".toml"}
_HEAD = '<!doctype html>\n<meta charset="utf-8">\n<title>{0}</title>\n<h1>{0}</h1>\n'


def copy(path: Path, root: Path, out: Path) -> Path:
    """Write what a browser can show of `path`, and return its place under `out`."""
    name = path.relative_to(root)
    head = _HEAD.format(html.escape(name.as_posix()))
    place = Path("source", name)
    (out / place).parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir():
        entries = sorted(each for each in path.glob("[!.]*") if each.name != "__pycache__")
        links = {each.name: copy(each, root, out).relative_to(place) for each in entries}
        items = (f'<li><a href="{to.as_posix()}">{each}</a>' for each, to in links.items())
        place, body = place / "index.html", f"<ul>{''.join(items)}</ul>"
    elif path.suffix in _CODE:
        code, lexer = path.read_text(encoding="utf-8"), get_lexer_for_filename(path.name)
        body = pygments.highlight(code, lexer, HtmlFormatter(noclasses=True))
        place = place.with_name(f"{path.name}.html")
    else:
        place = place if path.suffix else place.with_suffix(".txt")
        shutil.copyfile(path, out / place)
        return place
    (out / place).parent.mkdir(exist_ok=True)
    (out / place).write_text(head + body, encoding="utf-8")
    return place


def relink(app: Sphinx, tree: nodes.document) -> None:
    root, page = Path(app.srcdir), Path(app.env.docname)
    kinds = addnodes.download_reference | addnodes.pending_xref
    for link in list(tree.findall(lambda node: isinstance(node, kinds))):
        path = (root / page.parent / link["reftarget"].partition("#")[0]).resolve()
        # MyST takes a link to a file for a download, and leaves one to a folder unresolved.
        is_folder = link.get("reftype") == "myst" and not link["refdomain"] and path.is_dir()
        is_source = isinstance(link, addnodes.download_reference) or is_folder
        if is_source and not link["reftarget"].startswith("#"):
            address = "../" * len(page.parent.parts) + copy(path, root, Path(app.outdir)).as_posix()
            text = link[0].children
            link.replace_self(nodes.reference("", "", *text, refuri=address))


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", relink, priority=100)  # before Sphinx collects the downloads
