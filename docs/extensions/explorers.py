"""`<!-- explorer: PAIR -->` in a page becomes the explorer of that pair, as `compare` writes it."""

import io
import re
from contextlib import redirect_stdout
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.errors import ExtensionError

from expressivity.cli.app import main


def embed(app: Sphinx, page: str, source: list[str]) -> None:
    def frame(comment: re.Match[str]) -> str:
        pair = comment[1]
        file = Path(app.outdir, page).with_name(f"explorer-{pair}.html")
        file.parent.mkdir(parents=True, exist_ok=True)
        with redirect_stdout(io.StringIO()):
            if main(["compare", pair, "--plot", str(file)]):
                raise ExtensionError(f"{page}: no explorer of {pair}")
        return (
            f'<iframe class="explorer" src="{file.name}" title="The explorer of {pair}"></iframe>\n'
            f'<p><a href="{file.name}">Open it in the whole window</a></p>'
        )

    source[0] = re.sub(r"<!-- explorer: (\S+) -->", frame, source[0])


def setup(app: Sphinx) -> None:
    app.connect("source-read", embed)
