"""An audit's witnesses."""

from string import ascii_uppercase

from matplotlib.axes import Axes

from expressivity.auditing.reporting.records import Findings, Witness
from expressivity.auditing.reporting.text import measured, summary, title
from expressivity.plot.canvas import LINE, Canvas, shortened, text_width, wrapped
from expressivity.plot.drawing import Drawing
from expressivity.plot.labels import Look
from expressivity.plot.palette import MUTED
from expressivity.probing.examples import node_ids
from expressivity.probing.wording import describe_pair, has_labels, letters, written_edges
from wl.graphs import Graphs

_SIZE = 9.5  # of the text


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
    pairs = [Drawing.all_of(lettered(witness)) for witness in report.witnesses]
    widest = max((each.size[0] for pair in pairs for each in pair), default=0)
    width = max(7.0, 2 * widest + 1.4, text_width(headline, 13, "bold") + 0.3)

    def lines(text: str, room: float = width - 0.5) -> list[str]:
        return wrapped(text.replace("`", ""), room, _SIZE)

    lead = lines(summary(report))
    cards = [
        (
            max(each.size[1] for each in pair) + 0.4,
            [lines(caption, width / 2 - 0.3) for caption in captions(witness)],
            lines(measured(witness, report)),
        )
        for witness, pair in zip(report.witnesses, pairs, strict=True)
    ]
    heights = [0.68 + room + LINE * (max(map(len, c)) + len(foot)) for room, c, foot in cards]
    top = 0.6 + LINE * len(lead)
    canvas = Canvas(width, top + sum(heights) + 0.15 * len(heights), ax, headline=headline)
    canvas.paragraph(width / 2, 0.57, lead, _SIZE, color=MUTED)
    for number, witness in enumerate(report.witnesses):
        room, below, foot = cards[number]
        canvas.card((0.15, top), width - 0.3, heights[number])
        canvas.text((width / 2, top + 0.24), title_of(witness, report), 10, weight="bold")
        for side, drawing in enumerate(pairs[number]):
            graph, middle = drawing.graph, (width * (0.27 + 0.46 * side), top + 0.42 + room / 2)
            canvas.paragraph(middle[0], top + 0.52 + room, below[side], _SIZE)
            texts = [""] * graph.num_nodes if graph.node_labels is None else letters(graph)
            looks = list(map(Look, node_ids(graph), texts))
            names = range(graph.num_nodes) if witness.kind.endswith("order") or witness.at else ()
            drawing.draw(canvas, middle, looks, witness.examples.places[side], names)
        top += heights[number]
        canvas.paragraph(width / 2, top - LINE * len(foot), foot, _SIZE, color=MUTED)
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
