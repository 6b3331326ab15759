"""Redraw the figures of the README and the manual: python docs/images/draw.py"""

import io
from pathlib import Path

import networkx as nx
from matplotlib.figure import Figure
from PIL import Image

import expressivity
import wl
from expressivity import plot


def overview():
    """A pair that 1-WL splits, beside the audit that found GIN-0 to tie it."""
    figure = Figure(figsize=(14.2, 3.95))
    plot.witnesses(expressivity.audit("gin-0"), ax=figure.add_axes((0, 0, 0.465, 1), anchor="N"))
    plot.pair("gin-0-gap", ax=figure.add_axes((0.47, 0, 0.53, 1), anchor="N"))
    return figure


def unfolding():
    graph = nx.Graph([(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (0, 3)])
    nx.set_node_attributes(graph, dict(enumerate("CCNCO")), "element")
    return plot.unfolding(graph, 0, 3, node_attr="element")


def save(drawn, name):
    """With a palette, which halves the bytes."""
    full = io.BytesIO()
    drawn.figure.savefig(full, format="png", dpi=110)
    small = Image.open(full).convert("RGB").quantize(256)
    small.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


if __name__ == "__main__":
    save(overview(), "overview")
    save(plot.pair("decalin"), "decalin")
    molecules = wl.compare("CC(=O)Oc1ccccc1C(=O)O", "CC(=O)Nc1ccc(O)cc1")
    save(plot.pair(molecules, titles=["aspirin", "paracetamol"]), "molecules")
    save(unfolding(), "unfolding")
    save(plot.aggregators(), "aggregators")
    save(plot.catalogue(tests=list(wl.EXACT_TESTS)), "catalogue")
