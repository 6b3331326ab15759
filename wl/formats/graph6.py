"""McKay's graph6 and sparse6: one graph a line, six bits a character."""

import codecs

import numpy as np
from numpy.typing import NDArray

from wl.arrays import offsets, runs
from wl.compiling import kernel
from wl.errors import InputError
from wl.formats.assembly import adjacency_rows
from wl.formats.options import DEFAULT_LIMITS, Limits
from wl.graphs import Graphs, trusted

__all__ = ["decode", "encode"]

_LOWEST, _HIGHEST, _SPACE, _LINE_FEED, _COLON = b"?~ \n:"
_ONES = np.array([value.bit_count() for value in range(64)], np.uint8)
_FINE, _BAD_CHARACTER, _TOO_SHORT, _TOO_LONG, _BAD_PADDING = range(5)
_CAUSES = {
    _BAD_CHARACTER: "a character is outside the range ? to ~ of graph6 and sparse6",
    _TOO_SHORT: "the line is cut short",
    _TOO_LONG: "the line is too long for its number of nodes",
    _BAD_PADDING: "the bits after the last pair of nodes are not zero",
}
_LINE, _BODY, _END, _SIZE, _IS_SPARSE = range(5)  # the columns of a survey, a row for each graph

Bytes = NDArray[np.uint8]
Ends = NDArray[np.int32]


def decode(
    data: bytes, first_line: int = 1, *, where: str = "", limits: Limits = DEFAULT_LIMITS
) -> Graphs:
    r"""All the graphs in `data`. An error names `where` and the line, counted from `first_line`.

    >>> decode(b">>graph6<<A_\n:Fa@x^\n").sizes
    array([2, 7])
    """
    data = bytes(data).removeprefix(codecs.BOM_UTF8)
    if b">" in data:
        data = data.replace(b">>graph6<<", b"").replace(b">>sparse6<<", b"")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    array = np.frombuffer(data, np.uint8)
    survey = np.empty((min(data.count(b"\n") + 1, limits.nodes + 1), 5), np.int64)
    graphs, edges, fault = _survey(array, survey)
    if fault:
        line = first_line + survey[graphs, _LINE]
        raise InputError(f"{where}{', ' * bool(where)}line {line}: {_CAUSES[fault]}")
    survey = survey[:graphs]
    nodes = int(survey[:, _SIZE].sum(dtype=float))
    for kind, amount in (("graphs", graphs), ("nodes", nodes), ("edges", edges)):
        limits.check(kind, amount, where or "graph6")
    tails, heads = np.empty((2, edges + 1), np.int32)  # one spare, for a write that is not kept
    _list_edges(array, survey, tails, heads)
    indptr, indices, _ = adjacency_rows(nodes, tails[:edges], heads[:edges], mirror=True)
    return trusted(node_offsets=offsets(survey[:, _SIZE]), indptr=indptr, indices=indices)


@kernel
def _survey(data: Bytes, survey: NDArray[np.int64]) -> tuple[int, int, int]:
    """Check every line and fill its row. Returns the graphs, the edges and the first fault."""
    nowhere = np.empty(0, np.int32)
    graphs = edges = line = next_start = 0
    while next_start < len(data) and graphs < len(survey):
        start = end = next_start
        while end < len(data) and data[end] != _LINE_FEED:
            end += 1
        next_start = end + 1
        while start < end and data[end - 1] <= _SPACE:
            end -= 1
        while start < end and data[start] <= _SPACE:
            start += 1
        if start < end:
            is_sparse = data[start] == _COLON
            size, body, ones, fault = _check_line(data, start + is_sparse, end, is_sparse)
            survey[graphs, _LINE], survey[graphs, _BODY], survey[graphs, _END] = line, body, end
            survey[graphs, _SIZE], survey[graphs, _IS_SPARSE] = size, is_sparse
            if fault:
                return graphs, edges, fault
            if is_sparse:
                edges = _sparse_edges(data, body, end, size, line, edges, nowhere, nowhere)
            else:
                edges += ones
            graphs += 1
        line += 1
    return graphs, edges, _FINE


@kernel
def _check_line(data: Bytes, start: int, end: int, is_sparse: bool) -> tuple[int, int, int, int]:
    """The node count, where the edges begin, how many bits are set there, and any fault."""
    for i in range(start, end):
        if not _LOWEST <= data[i] <= _HIGHEST:
            return 0, 0, 0, _BAD_CHARACTER
    marks = 0  # no, one or two tildes announce a count of one, three or six characters
    while marks < 2 and start + marks < end and data[start + marks] == _HIGHEST:
        marks += 1
    body = start + marks + max(1, 3 * marks)
    if body > end:
        return 0, 0, 0, _TOO_SHORT
    size = ones = 0
    for i in range(start + marks, body):
        size = size * 64 + (data[i] - _LOWEST)
    if is_sparse:
        return size, body, 0, _FINE
    padding = 6 * (end - body) - min(size, 2**31) * (min(size, 2**31) - 1) // 2
    if not 0 <= padding < 6:
        return 0, 0, 0, _TOO_SHORT if padding < 0 else _TOO_LONG
    if (data[end - 1] - _LOWEST) & ((1 << padding) - 1):
        return 0, 0, 0, _BAD_PADDING
    for i in range(body, end):
        ones += _ONES[data[i] - _LOWEST]
    return size, body, ones, _FINE


@kernel
def _list_edges(data: Bytes, survey: NDArray[np.int64], tails: Ends, heads: Ends) -> None:
    edge = first = 0
    for graph in range(len(survey)):
        body, end, size = survey[graph, _BODY], survey[graph, _END], survey[graph, _SIZE]
        if survey[graph, _IS_SPARSE]:
            edge = _sparse_edges(data, body, end, size, first, edge, tails, heads)
        else:
            # The bits run down each column of the upper triangle. Every pair is written and only
            # an edge is kept, since a branch on the bit would be mispredicted half the time.
            tail, head = first, first + 1
            for i in range(body, end):
                bits = data[i] - _LOWEST
                for shift in range(5, -1, -1):
                    tails[edge], heads[edge] = tail, head
                    edge += (bits >> shift) & 1
                    tail += 1
                    if tail == head:
                        tail, head = first, head + 1
        first += size


@kernel
def _sparse_edges(
    data: Bytes, body: int, end: int, size: int, first: int, edge: int, tails: Ends, heads: Ends
) -> int:
    """Write one sparse6 graph from position `edge` on, or only count if `tails` is empty.

    Each item is a bit that steps the current node on, then a node: a later one to jump to, or
    the other end of an edge.
    """
    width = current = bits = held = 0
    while (1 << width) < size:
        width += 1
    for i in range(body, end):
        bits = (bits << 6) | (data[i] - _LOWEST)
        held += 6
        while held > width:
            held -= width + 1
            current += (bits >> (held + width)) & 1
            other = (bits >> held) & ((1 << width) - 1)
            bits &= (1 << held) - 1
            if other > current:
                current = other
            elif current < size:
                if len(tails):
                    tails[edge], heads[edge] = first + other, first + current
                edge += 1
    return edge


def encode(graphs: Graphs) -> bytes:
    r"""One graph6 line for each graph, which must be simple and undirected. Labels are left out.

    >>> encode(decode(b":An"))
    b'A_\n'
    """
    sources, destinations = graphs.edge_index
    if graphs.directed or (sources == destinations).any():
        raise InputError("graph6 holds neither direction nor self-loops; write TU files instead")
    sizes = graphs.sizes
    counts = [_size_prefix(size) for size in sizes.tolist()]
    count_lengths = np.array([len(count) for count in counts], np.int64)
    line_offsets = offsets(count_lengths + (sizes * (sizes - 1) // 2 + 5) // 6 + 1)
    upper = sources < destinations
    graph = graphs.node_graph[sources[upper]]
    row = sources[upper] - graphs.node_offsets[graph]
    column = destinations[upper] - graphs.node_offsets[graph]
    bit = 6 * (line_offsets[:-1] + count_lengths)[graph] + column * (column - 1) // 2 + row
    if len(np.unique(bit)) < len(bit):
        raise InputError("graph6 cannot hold parallel edges; write TU files instead")
    text = np.full(line_offsets[-1], _LOWEST, np.uint8)
    np.add.at(text, bit // 6, (32 >> bit % 6).astype(np.uint8))
    text[runs(line_offsets[:-1], count_lengths)] = np.frombuffer(b"".join(counts), np.uint8)
    text[line_offsets[1:] - 1] = _LINE_FEED
    return text.tobytes()


def _size_prefix(size: int) -> bytes:
    marks = (size > 62) + (size > 258_047)
    digits = [(size >> 6 * place) % 64 + _LOWEST for place in reversed(range(max(1, 3 * marks)))]
    return b"~" * marks + bytes(digits)
