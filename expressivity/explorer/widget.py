"""The explorer in a notebook, where each edit comes back to Python."""

import json
import os
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import anywidget
import networkx as nx
import traitlets

from expressivity.explorer.drafts import Draft
from expressivity.explorer.page import SCRIPT, STYLE, pair_page
from expressivity.explorer.scene import refusal_of, scene_of
from expressivity.plot.canvas import as_png
from expressivity.plot.rounds import pair
from wl.catalogue import PAIRS
from wl.comparison import Comparison, compare, in_words
from wl.conversion import GraphsLike, as_graphs
from wl.errors import InputError, require_choice
from wl.exact_tests import checked_test, exact_test
from wl.files import write_file


def explore(
    a: GraphsLike | str,
    b: GraphsLike | None = None,
    test: str = "1-wl",
    rounds: int | None = None,
    readout: str = "sum",
    node_attr: str | None = None,
    edge_attr: str | None = None,
    *,
    nodes: tuple[Hashable, Hashable] | None = None,
    incoming_only: bool = False,
    time_limit: float = 1.0,
    titles: Sequence[str] | None = None,
) -> "Explorer":
    """Show two graphs in a notebook, where you can step through a test and edit them.

    Args:
        a, b: The two graphs. `a` alone is the name of a catalogue pair, or a collection of two.
        test, rounds, readout, nodes, incoming_only: As in `wl.compare`.
        node_attr, edge_attr: The attributes that label nodes and edges.
        time_limit: Seconds for the isomorphism search that follows a tie, after each edit.
        titles: A title for each graph.

    Returns:
        The view, which shows itself as a cell's last value.

    >>> view = explore("decalin", test="2-fwl")
    >>> view.comparison.distinguished, [len(graph) for graph in view.graphs]
    (True, [10, 10])
    """
    if b is None and isinstance(a, str):
        require_choice("pair", a, PAIRS)
        named = PAIRS[a]
        a, node_attr, nodes = named.graphs, node_attr or named.node_attr, nodes or named.centres
        depth = 1 if rounds is None and named.centres else rounds
    else:
        depth = rounds
    if b is None:
        if len(both := as_graphs(a, node_attr=node_attr, edge_attr=edge_attr)) != 2:
            raise InputError(f"explore takes two graphs, or a pair's name; got {len(both)}")
        a, b = both
    chosen = checked_test(test, depth, readout, incoming_only)
    result = compare(
        a, b, "1-wl", 0, "sum", node_attr, edge_attr, nodes=nodes, time_limit=time_limit
    )
    draft = replace(
        Draft.of(result, titles), rounds=depth, readout=readout, incoming_only=incoming_only
    )
    return Explorer(draft, chosen.name, rounds, (node_attr, edge_attr))


class Explorer(anywidget.AnyWidget):
    """What `explore` returns.

    Attributes:
        test, round: What is shown. Setting one moves the view.
    """

    _esm = SCRIPT
    _css = STYLE

    test = traitlets.Unicode().tag(sync=True)
    round = traitlets.Int(0, min=0).tag(sync=True)
    _scene = traitlets.Unicode().tag(sync=True)
    _pairs = traitlets.List(list(PAIRS)).tag(sync=True)

    def __init__(
        self, draft: Draft, test: str, rounds: int | None, attrs: tuple[str | None, str | None]
    ) -> None:
        self._drafts, self._rounds, self._attrs = [draft], rounds, attrs
        super().__init__(test=test)
        self.on_msg(self._receive)

    @property
    def graphs(self) -> tuple[nx.Graph, nx.Graph]:
        """Copies of the graphs as they are now. Labels keep their attribute, or else "label"."""
        first, second = self._drafts[-1].to_networkx(*(name or "label" for name in self._attrs))
        return first, second

    @property
    def comparison(self) -> Comparison:
        """The present graphs under the present test."""
        return self._drafts[-1].compared(self.test)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the present graphs, where they now lie, as a stand-alone page.

        Args:
            path: The file to write.
        """
        write_file(path, pair_page(self._drafts[-1], self.test))

    @traitlets.validate("test")
    def _known(self, proposal: Any) -> str:
        draft = self._drafts[-1]
        one_way = draft.incoming_only and draft.pair.directed
        test = checked_test(proposal["value"], draft.rounds, draft.readout, one_way)
        test.require_fit(draft.pair)
        return test.name

    @traitlets.observe("test")
    def _refresh(self, _: object = None) -> None:
        scene = scene_of(self._drafts[-1], self.test) | {"canUndo": len(self._drafts) > 1}
        self._scene = json.dumps(scene, separators=(",", ":"))

    def _receive(self, _: object, message: dict[str, Any], buffers: object) -> None:
        try:
            self._edit(**message)
        except InputError as error:
            self.send({"problem": str(error)})

    def _edit(self, edit: str, **details: Any) -> None:
        before = self._drafts[-1]
        if edit == "undo":
            self._drafts = self._drafts[:-1] or self._drafts
        elif edit == "open":
            self._drafts.append(self._opened(details["name"]))
            self.round = 0
        else:
            self._drafts.append(before.after(edit, **details))
        # A test that suited a catalogue pair may not suit the pair that undoing brings back.
        test = exact_test(self.test)
        if edit == "undo" and refusal_of(test, self._drafts[-1]) and not refusal_of(test, before):
            self.test = "1-wl"
        self._refresh()

    def _opened(self, name: str) -> Draft:
        named, first = PAIRS[name], self._drafts[0]
        result = compare(
            *named.graphs,
            rounds=1 if named.centres else self._rounds,
            readout=first.readout,
            node_attr=named.node_attr,
            nodes=named.centres,
            time_limit=first.time_limit,
        )
        return Draft.of(result, named.titles)

    def __repr__(self) -> str:
        return f"<Explorer: {in_words(self.comparison)}>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """With a still picture, for readers whose viewer runs no widgets."""
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        still = as_png(pair(self.comparison, titles=self._drafts[-1].titles))
        return data | {"image/png": still, "text/plain": repr(self)}, metadata
