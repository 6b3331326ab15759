"""What a caller can say about how to read, and how much."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wl.arrays import MOST_NODES
from wl.errors import InputError

PathLike = str | os.PathLike[str]
DataFrame = Any  # of pandas or Polars, which are never imported


def is_frame(source: object) -> bool:
    return hasattr(type(source), "columns") and hasattr(type(source), "dtypes")


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The largest input that is read. Anything larger is refused before it is built.

    Attributes:
        nodes: The most nodes in all graphs together, and also the most graphs.
        edges: The most edges as listed, so that an edge written both ways counts twice.
        bytes: The largest size after unpacking.

    >>> Limits(nodes=200_000_000).edges
    250000000
    """

    nodes: int = 50_000_000
    edges: int = 250_000_000
    bytes: int = 2**31

    def __post_init__(self) -> None:
        if min(self.nodes, self.edges, self.bytes) < 0 or self.nodes >= MOST_NODES:
            raise InputError(f"limits cannot be negative, and nodes must be below {MOST_NODES:,}")

    def check(self, kind: str, amount: int, where: str) -> None:
        """Raise `InputError` if an amount is past its limit.

        Args:
            kind, amount: `graphs`, `nodes`, `edges` or `bytes`, and how many there are.
            where: The file to name in the message.
        """
        field = "nodes" if kind == "graphs" else kind
        if amount > (limit := getattr(self, field)):
            raise InputError(
                f"{where}: {amount:,} {kind} are past the limit of {limit:,}; "
                f"--max-{field} (wl.Limits in Python) raises it"
            )


DEFAULT_LIMITS = Limits()
# These decide what the graphs are. The other options describe one file.
_MEANING = """
    node_attr edge_attr node_labels directed multigraph graph_column smiles_column atom_features
    no_bonds
"""


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `wl.read`, which explains them."""

    node_attr: str | None = None
    edge_attr: str | None = None
    node_labels: bool = True
    directed: bool = False
    multigraph: bool = False
    header: bool | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    graph_column: str | None = None
    node_table: PathLike | None = None
    target_table: PathLike | None = None
    smiles_column: str | None = None
    target: Sequence[str] | None = None
    atom_features: str | None = None
    no_bonds: bool = False
    set_aside: Sequence[str] = ()
    limits: Limits = DEFAULT_LIMITS

    def __post_init__(self) -> None:
        for field in ("target", "set_aside"):
            if (headings := getattr(self, field)) is not None:
                once = dict.fromkeys([headings] if isinstance(headings, str) else headings)
                object.__setattr__(self, field, tuple(once))
        if self.node_attr is not None and not self.node_labels:
            raise InputError("give --node-attr or --no-node-labels, not both")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise InputError(f"unknown encoding {self.encoding!r}") from None

    @property
    def meaning(self) -> dict[str, Any]:
        """`Graphs.read_with`."""
        given = {name: getattr(self, name) for name in _MEANING.split()}
        return {name: value for name, value in given.items() if value != getattr(Options, name)}
