"""An audit's witnesses."""

import textwrap
from string import ascii_uppercase

from matplotlib.axes import Axes

from expressivity.auditing.reporting.records import Findings, Witness
from expressivity.auditing.reporting.text import measured, summary, title
from expressivity.plot.canvas import Canvas, shortened, text_width
from expressivity.plot.drawing import Drawing, drawable, note_too_large
from expressivity.plot.palette import MUTED
from expressivity.probing.examples import node_ids
from expressivity.probing.wording import describe_pair, has_labels, letters, written_edges
from wl.graphs import Graphs

_LINE = 0.2
_CHARACTER = 0.075  # the width of a typical one, in inches


def witnesses(report: Findings, *, ax: Axes | None = None) -> Axes:
    """Draw an audit's verdict, and each pair of graphs that stands behind it.

    Args:
        report: What `expressivity.audit` returns.
        ax: Where to draw; by default, on a new figure.

    Returns:
        The axes.

    >>> import expressivity
    >>> witnesses(expressivity.audit("lstm", rounds=1)).texts[0].get_text()
    'lstm: not-invariant'
    """
    headline = f"{shortened(report.model, 60)}: {report.verdict}"
    pairs = [lettered(witness) for witness in report.witnesses]
    drawings = [Drawing.all_of(pair) if all(map(drawable, pair)) else [] for pair in pairs]
    widest = max((each.size[0] for pair in drawings for each in pair), default=0)
    width = max(7.0, 2 * widest + 1.2, text_width(headline, 13, "bold") + 0.3)

    def wrapped(text: str, room: float = width - 0.6) -> list[str]:
        return textwrap.wrap(text.replace("`", ""), int(room / _CHARACTER))

    lead = wrapped(summary(report))
    cards = [
        (
            max((each.size[1] + 0.4 for each in pair), default=0.5),
            [wrapped(caption, width / 2 - 0.3) for caption in captions(witness)],
            wrapped(measured(witness, report)),
        )
        for witness, pair in zip(report.witnesses, drawings, strict=True)
    ]
    heights = [0.68 + room + _LINE * (max(map(len, c)) + len(foot)) for room, c, foot in cards]
    top = 0.6 + _LINE * len(lead)
    canvas = Canvas(width, top + sum(heights) + 0.15 * len(heights), ax)
    canvas.text((width / 2, 0.27), headline, 13, weight="bold")
    _write(canvas, width / 2, 0.57, lead, color=MUTED)
    for number, witness in enumerate(report.witnesses):
        room, below, foot = cards[number]
        canvas.card((0.15, top), width - 0.3, heights[number])
        canvas.text((width / 2, top + 0.24), title_of(witness, report), 10, weight="bold")
        labelled = pairs[number].node_labels is not None
        for side, graph in enumerate(pairs[number]):
            middle = (width * (0.27 + 0.46 * side), top + 0.42 + room / 2)
            _write(canvas, middle[0], top + 0.52 + room, below[side])
            if not drawings[number]:
                note_too_large(canvas, middle, pairs[number][side])
                continue
            texts = letters(graph) if labelled else [""] * graph.num_nodes
            drawings[number][side].draw(
                canvas, middle, node_ids(graph), texts, witness.examples.places[side]
            )
            if witness.kind.endswith("order") or witness.at:
                drawings[number][side].name_nodes(canvas, middle, range(len(texts)))
        top += heights[number]
        _write(canvas, width / 2, top - _LINE * len(foot), foot, color=MUTED)
        top += 0.15
    return canvas.ax


def title_of(witness: Witness, report: Findings) -> str:
    """Figures leave the graphs unnamed, since the labels are letters."""
    if witness.kind == "batch":
        return "The first graph alone, and in one batch with the second"
    return title(witness, report)


def lettered(witness: Witness) -> Graphs:
    """The two graphs, with their labels as the report writes them."""
    pair = (witness.examples[0] + witness.examples[1]).graphs
    if not has_labels(pair):
        return pair.with_node_labels(None)
    return pair.with_node_labels(pair.node_labels, ascii_uppercase[: len(pair.node_vocabulary)])


def captions(witness: Witness) -> list[str]:
    texts = list(describe_pair(witness.examples))
    if witness.kind in ("edge order", "node order"):
        texts = [f"edges {written_edges(one.graphs)}" for one in witness.examples]
    return texts


def _write(canvas: Canvas, x: float, top: float, lines: list[str], **style: str) -> None:
    for number, line in enumerate(lines):
        canvas.text((x, top + number * _LINE), line, 9.5, **style)
