"""Make a witness smaller for as long as it stays one."""

from collections.abc import Callable, Iterator, Sequence

import networkx as nx

from expressivity.auditing import probes
from expressivity.auditing.evidence import Finding
from expressivity.auditing.listings import Listing


def shrink(finding: Finding, search: Callable[[Sequence[Listing]], Finding | None]) -> Finding:
    """`search` gives the smallest witness among some graphs.

    It is given all that one step makes of either graph, so that 2n runs of the model try n^2 pairs.
    """
    while not all(map(probes.is_among_small_graphs, finding.listings)):
        steps = (smaller for listing in finding.listings for smaller in _steps(listing))
        found = search(list(dict.fromkeys([*finding.listings, *steps])))
        if found is None or found.bulk >= finding.bulk:
            break
        finding = found
    return finding


def _steps(listing: Listing) -> Iterator[Listing]:
    graph = listing.to_networkx()
    for gone in [*({node} for node in graph), *nx.connected_components(graph)]:
        if len(gone) < len(graph):
            yield Listing.from_networkx(nx.restricted_view(graph, gone, []))
    for edge in listing.edges:
        yield listing._replace(edges=tuple(other for other in listing.edges if other != edge))
        yield Listing.from_networkx(nx.contracted_edge(graph, edge, self_loops=False))
    labels = listing.labels
    for node, label in enumerate(labels):
        if label:
            yield listing._replace(labels=(*labels[:node], 0, *labels[node + 1 :]))
    for label in set(labels) - {0}:
        yield listing._replace(labels=tuple(each - (each >= label) for each in labels))
