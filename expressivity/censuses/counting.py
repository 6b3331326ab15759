"""The census: from graphs in any form to their classes and tied pairs."""

import gzip
import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

import wl
from expressivity.censuses.lines import Lines
from expressivity.censuses.streaming import Ints, StreamCensus
from expressivity.suites.parts import generated
from expressivity.tables import text_table
from wl.conversion import GraphsLike
from wl.display import html_table, leaving_out, printable
from wl.errors import InputError
from wl.exact_tests import exact_test
from wl.formats.options import DEFAULT_LIMITS, Limits
from wl.formats.registry import FORMAT_OF_SUFFIX

MEMBERS_SHOWN = 10
_MOST_THREADS = 4  # by default; beyond that, reading the stream is the slower part
STREAMED = ("graph6", "sparse6")


@dataclass(frozen=True, kw_only=True)
class TiedGroup:
    """A class of two graphs or more.

    Attributes:
        size, members: How many it holds, and the positions of the first ten, from 0.
        graph6, ids: Their lines of graph6 or sparse6, or their ids, if the input has those.
    """

    size: int
    members: tuple[int, ...]
    graph6: tuple[str, ...]
    ids: tuple[str, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        named = itertools.zip_longest(self.ids or self.members, self.graph6, fillvalue="")
        shown = [f"{name} {line}" if 0 < len(line) <= 40 else f"{name}" for name, line in named]
        more = self.size - len(shown)
        return ", ".join(shown) + (f", and {more:,} more" if more else "")


@dataclass(frozen=True, kw_only=True)
class Census:
    """How a test sorts a collection. Isomorphic copies count as tied.

    Attributes:
        test, rounds, readout: What was run. `rounds` is None for a test that ran until stable.
        graphs, classes, tied_pairs: How many there are of each.
        tied_groups, largest_class: How many classes hold two graphs or more, and the most in one.
        first_groups: The first few of those classes.
        left_out: What the graphs carry and the test did not see.
    """

    test: str
    rounds: int | None
    readout: str
    graphs: int
    classes: int
    tied_pairs: int
    tied_groups: int
    largest_class: int
    first_groups: tuple[TiedGroup, ...]
    left_out: tuple[str, ...] = ()

    def _table(self) -> tuple[str, list[str], list[list[str]]]:
        depth = "until stable" if self.rounds is None else f"rounds 0 to {self.rounds}"
        caption = f"{self.test}, {depth}, {self.readout} readout{leaving_out(self.left_out)}"
        columns = ["graphs", "classes", "tied pairs", "tied groups", "largest class"]
        return caption, columns, [[f"{getattr(self, x.replace(' ', '_')):,}" for x in columns]]

    def __str__(self) -> str:
        caption, columns, rows = self._table()
        lines = [caption, "", text_table(columns, rows)]
        for group in self.first_groups[:1]:
            naming = "by their graphs' ids" if group.ids else "with graphs numbered from 0"
            lines += [f"\nThe first tied groups, {naming}:", *(f"  {x}" for x in self.first_groups)]
        return printable("\n".join(lines))

    def _repr_html_(self) -> str:
        return html_table(*self._table())


def census(
    source: GraphsLike | str | os.PathLike[str] | IO[bytes],
    test: str = "1-wl",
    rounds: int | None = None,
    readout: str = "sum",
    *,
    groups: int = 5,
    node_attr: str | None = None,
    edge_attr: str | None = None,
    format: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    threads: int | None = None,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> Census:
    r"""Count the classes into which a test sorts a collection of graphs, and the tied pairs.

    Lines of graph6 or sparse6 are decoded a chunk at a time, so millions of graphs fit in memory.

    Args:
        source: Graphs, a path, a data set's name, or a binary stream of graph6 or sparse6 lines.
        test, rounds, readout: As in `wl.compare`. By default, 1-WL until it is stable.
        groups: How many groups of tied graphs to list.
        node_attr, edge_attr: The attributes that label nodes and edges.
        format, limits: As in `wl.read`.
        threads: How many threads decode and refine lines; by default up to 4.
        progress: Called as `progress(done, total)`, in bytes of a file of lines.

    Returns:
        The counts, which print as the command does.

    >>> report = census(wl.families.all_graphs(6))
    >>> report.graphs, report.classes, report.tied_pairs
    (156, 152, 4)
    >>> import io
    >>> census(io.BytesIO(b"EhEG\nEhCG\nEwCW\n")).first_groups
    (TiedGroup(size=2, members=(0, 2), graph6=('EhEG', 'EwCW')),)
    """
    wl.classes([], test, rounds, readout)  # refuses bad options before a long read
    if groups < 0:
        raise InputError(f"groups must be 0 or more, not {groups}")
    threads = min(_MOST_THREADS, os.cpu_count() or 1) if threads is None else threads
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")

    def summary(
        count: int, members: Ints, firsts: Ints, lines: Lines | None = None, ids: Any = None
    ) -> Census:
        leaders, sizes = np.unique(firsts, return_counts=True)
        return Census(
            test=test,
            rounds=rounds,
            readout=readout,
            graphs=count,
            classes=count - len(members) + len(leaders),
            tied_pairs=int((sizes * (sizes - 1) // 2).sum()),
            tied_groups=int((sizes > 1).sum()),
            largest_class=int(sizes.max(initial=min(count, 1))),
            first_groups=tuple(
                _group(members[firsts == leader], lines, ids)
                for leader in leaders[sizes > 1][:groups]
            ),
        )

    def of_stream(
        stream: IO[bytes], where: str, on_chunk: Callable[[], None] = lambda: None
    ) -> Census:
        if node_attr is not None or edge_attr is not None:
            raise InputError(f"labels were asked for, but {where} is graph6, which has none")
        job = StreamCensus(exact_test(test), rounds, readout, where, limits, threads)
        lines, hashes = job.read(stream, on_chunk)
        return summary(len(hashes), *job.ties(lines, hashes), lines)

    if hasattr(source, "readline"):
        stream: Any = getattr(source, "buffer", source)
        if not isinstance(stream.read(0), bytes):
            raise InputError("a stream of graph6 lines must be binary, not text")
        return of_stream(stream, str(getattr(source, "name", "the stream")))
    if isinstance(source, str | os.PathLike):
        source = generated(source) or source
    if isinstance(source, str | os.PathLike):
        path = wl.datasets.locate(source)
        if is_streamed(path, format):
            with path.open("rb") as file:
                size = path.stat().st_size  # 0 for a named pipe, which has no position either
                stream = gzip.open(file) if path.suffix.lower() == ".gz" else file  # noqa: SIM115
                return of_stream(stream, str(path), lambda: progress(size and file.tell(), size))
        source = wl.read(
            path, format=format, node_attr=node_attr, edge_attr=edge_attr, limits=limits
        )
    graphs = wl.as_graphs(source, node_attr=node_attr, edge_attr=edge_attr)
    classes = wl.classes(graphs, test, rounds, readout)
    firsts = np.unique(classes, return_index=True)[1][classes]
    report = summary(
        len(classes), np.arange(len(classes)), firsts, ids=graphs.graph_columns.get("id")
    )
    return replace(report, left_out=graphs.left_out)


def is_streamed(path: Path, format: str | None) -> bool:
    """Whether `path` is one file of graph6 or sparse6 lines, perhaps gzipped."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    is_container = path.is_dir() or suffix == ".zip"
    return not is_container and (format or FORMAT_OF_SUFFIX.get(suffix)) in STREAMED


def _group(members: Ints, lines: Lines | None, ids: Any) -> TiedGroup:
    shown = members[:MEMBERS_SHOWN]
    text = "" if lines is None else lines.at(shown).decode()
    return TiedGroup(
        size=len(members),
        members=tuple(shown.tolist()),
        graph6=tuple(text.split()),
        ids=() if ids is None else tuple(map(str, ids[shown])),
    )
