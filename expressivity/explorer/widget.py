"""The explorer in a notebook, where each edit comes back to Python."""

import json
import os
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import anywidget
import networkx as nx
import traitlets

from expressivity.cli.plotting import write_plot
from expressivity.explorer.drafts import Draft, facts_of, recalled
from expressivity.explorer.page import SCRIPT, STYLE, pair_page
from expressivity.explorer.scene import refusal_of, scene_of
from expressivity.plot.canvas import as_png
from expressivity.plot.rounds import Board, pair
from expressivity.plot.stages import catalogued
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
            Another view's `graphs` bring their labels, and any two nodes that it compares.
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
    centres, depth = None, None
    if b is None and isinstance(a, str):
        require_choice("pair", a, PAIRS)
        named = PAIRS[a]
        a, node_attr, centres = named.graphs, node_attr or named.node_attr, named.centres
        depth = 1 if centres else None
    given = a if b is None else (a, b)
    if b is None and not (isinstance(a, tuple | list) and any(map(facts_of, a))):
        given = list(as_graphs(a, node_attr=node_attr, edge_attr=edge_attr))
    if len(given) != 2:
        raise InputError(f"explore takes two graphs, or a pair's name; got {len(given)}")
    facts = [facts_of(graph) for graph in given]
    if all("centre" in own and own["centre"] in g for own, g in zip(facts, given, strict=True)):
        centres, depth = (facts[0]["centre"], facts[1]["centre"]), facts[0].get("rounds")
    depth = depth if rounds is None else rounds
    chosen = checked_test(test, depth, readout, incoming_only)
    first, second = recalled(given, node_attr, edge_attr)
    result = compare(first, second, rounds=0, nodes=nodes or centres, time_limit=time_limit)
    draft = replace(
        Draft.of(result, titles), rounds=depth, readout=readout, incoming_only=incoming_only
    )
    attrs = node_attr or facts[0].get("node_attr"), edge_attr or facts[0].get("edge_attr")
    return Explorer(draft, chosen.name, rounds, attrs)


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
        self._shown_rounds = [0]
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
        """Write the present graphs, where they now lie, to a file.

        Args:
            path: With `.html`, a stand-alone page. With `.png`, `.svg` or `.pdf`, a figure of
                every round, and with `.gif`, an animation.
        """
        draft, suffix = self._drafts[-1], Path(path).suffix.lower()
        if suffix in (".html", ".htm"):
            write_file(path, pair_page(draft, self.test))
        elif suffix in (".png", ".svg", ".pdf", ".gif"):
            board = Board(self.comparison, draft.captions, draft.layouts(), suffix == ".gif")
            write_plot(board.film() if board.is_moving else board.still(), Path(path))
        else:
            raise InputError(f"the name must end in .html, .png, .svg, .pdf or .gif; got '{path}'")

    @traitlets.validate("round")
    def _shown(self, proposal: Any) -> int:
        return max(round for round in self._shown_rounds if round <= proposal["value"])

    @traitlets.validate("test")
    def _known(self, proposal: Any) -> str:
        draft = self._drafts[-1]
        one_way = draft.incoming_only and draft.pair.directed
        test = checked_test(proposal["value"], draft.rounds, draft.readout, one_way)
        test.require_fit(draft.pair)
        return test.name

    @traitlets.observe("test")
    def _refresh(self, _: object = None) -> None:
        scene = scene_of(self._drafts[-1], self.test)
        scene["canUndo"] = len(self._drafts) > 1
        (run,) = [test["run"] for test in scene["tests"] if test["run"]]
        self._shown_rounds = [stage["round"] for stage in run["stages"]]
        with self.hold_sync():
            self.round = self.round  # the new scene may end sooner
            self._scene = json.dumps(scene, separators=(",", ":"))

    def _receive(self, _: object, message: dict[str, Any], buffers: object) -> None:
        """Every edit is answered, since silence tells the view that the kernel is gone."""
        try:
            self._edit(**message)
        except InputError as error:
            self.send({"problem": str(error)})
        else:
            self.send({"problem": ""})

    def _edit(self, edit: str, **details: Any) -> None:
        before = self._drafts[-1]
        if edit == "undo":
            self._drafts = self._drafts[:-1] or self._drafts
        elif edit == "open":
            self._drafts.append(self._opened(details["name"]))
            self.round = 0
        elif (after := before.after(edit, **details)) is not before:
            self._drafts.append(after)
        # A test that suited a catalogue pair may not suit the pair that undoing brings back.
        test = exact_test(self.test)
        if edit == "undo" and refusal_of(test, self._drafts[-1]) and not refusal_of(test, before):
            self.test = "1-wl"
        self._refresh()

    def _opened(self, name: str) -> Draft:
        readout, time_limit = self._drafts[0].readout, self._drafts[0].time_limit
        return Draft.of(
            catalogued(name, "1-wl", self._rounds, readout=readout, time_limit=time_limit)
        )

    def __repr__(self) -> str:
        return f"<Explorer: {in_words(self.comparison)}>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """With a still picture, for readers whose viewer runs no widgets."""
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        still = as_png(pair(self.comparison, titles=self._drafts[-1].captions))
        return data | {"image/png": still, "text/plain": repr(self)}, metadata
