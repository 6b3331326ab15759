"""What `forward` was given, what of the user's it was not, and when that is too much of a guess."""

import re

import numpy as np
import torch

from expressivity.auditing.reporting.records import Argument
from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples
from expressivity.probing.subject import Subject
from gnn.models.signatures import EDGE_NAMES
from wl.errors import InputError

_MEANINGS = {
    "batch": "the graph of each node",
    "ptr": "where each graph's nodes start",
    "num_graphs": "how many graphs there are",
    "num_nodes": "how many nodes there are",
    "edge_label_index": "the links to score",
}
_ADJACENCY = "the adjacency matrix of 0 and 1, without self-loops and not normalised"
_PLAIN_NAMES = re.compile(r"a|adj(s|_t|_mat|_matrix)?|adjacency(_matrix)?")
_REMEDY = "give your function from a list of PyG Data to the arguments of `forward` as --collate"


def arguments(subject: Subject[Domain]) -> tuple[Argument, ...]:
    """Those of a call on the background."""
    subject.call(subject.background)
    given, assumed = subject.network.caller.given, _assumed_matrix(subject)
    return tuple(
        Argument(name, shape, _meaning(subject, name, place), name == assumed)
        for place, (name, shape) in enumerate(given.items())
    )


def _meaning(subject: Subject[Domain], name: str, place: int) -> str:
    caller, alphabet = subject.network.caller, subject.network.alphabet
    if (own := caller.meaning(name)) is not None:
        return own
    if caller.collate is not None:
        return "from the --collate function"
    signature, role = caller.signature, name.partition(".")[2] or name
    if not signature.takes_data and place < signature.by_position:
        role = ("x", "edge_index")[place]
    after = ", after the transform" * (caller.collator.transform is not None)
    if role == "x":
        rows = "one-hot labels" if alphabet.node_table is None else "rows of the example"
        return rows + after + ", padded with zeros" * (caller.layout == "padded")
    if role == "edge_index" and caller.layout != "arcs":
        return "the adjacency matrix" + after if after else _ADJACENCY
    if role == "edge_index":
        both_ways = "" if subject.domain.directed else ", each edge in both directions"
        return f"sources and destinations{both_ways}, without self-loops" + after
    if role in EDGE_NAMES and alphabet.edge_labels:
        return "the label of each arc" + after
    if role == signature.mask:
        return "which rows are nodes, and not padding"
    return _MEANINGS.get(role, "set by the transform" if after else "from the probe")


def left_out(subject: Subject[Domain]) -> tuple[str, ...]:
    """In words."""
    builder, caller = subject.builder, subject.network.caller
    given = {part for name in caller.given for part in name.split(".")}
    given |= {name.removesuffix("_dict") for name in given}
    missing = [each for each in builder.data.left_out if each.strip("`") not in given]
    if builder.data.directed and not subject.domain.directed:
        missing.append("the directions of its arcs")
    if any(each.edge_labels for each in builder.data.alphabets) and not _gets_edges(subject):
        missing.append("its edge features")
    words = [f"of the example, {', '.join(missing)}"] if missing else []
    unset = [f"`{name}`" for name in caller.signature.by_name if name not in given]
    if unset and caller.collate is None:
        words.append(f"{', '.join(unset)}, which `forward` can do without")
    if builder.dtype != torch.float64:
        dtype = str(builder.dtype).removeprefix("torch.")
        words.append(f"the rounding of {dtype}, since the model ran in float64")
    return tuple(words)


def _gets_edges(subject: Subject[Domain]) -> bool:
    return subject.widths[1] > 0 and subject.network.caller.takes_edge_features


def _assumed_matrix(subject: Subject[Domain]) -> str | None:
    """The argument that got a dense adjacency matrix, unless the model shows that it takes ours.

    A `mask`, or one of PyG's dense layers, shows that it follows PyG's convention.
    """
    caller = subject.network.caller
    if caller.layout in (None, "arcs") or caller.collator.transform or caller.signature.mask:
        return None
    if any(
        type(x).__module__.startswith("torch_geometric.nn.dense.dense") for x in caller.modules()
    ):
        return None
    return (*caller.signature.names, "args[1]", "args[1]")[1]


def refuse_a_blind_guess(subject: Subject[Domain]) -> None:
    """Raise InputError where nothing says that the model was given what it is trained on."""
    caller, name = subject.network.caller, _assumed_matrix(subject)
    if name is not None and not _PLAIN_NAMES.fullmatch(name.lower()):
        raise InputError(
            f"`forward` takes a matrix `{name}`, which may not be {_ADJACENCY}; {_REMEDY}"
        )
    if caller.signature.is_variadic and subject.widths[1] and not _gets_edges(subject):
        raise InputError(
            f"`forward` takes *args, so there is no telling where the edge features go; {_REMEDY}, "
            "or leave them out with --edge-features 0"
        )


def refuse_a_wrong_guess(subject: Subject[Domain], missed: Examples) -> None:
    """A model that loses a lone node's label expects self-loops in its matrix, at the least."""
    if (name := _assumed_matrix(subject)) is not None and not np.any(missed.graphs.degrees):
        raise InputError(
            f"given `{name}` as {_ADJACENCY}, the model loses a lone node's label, so it is likely "
            f"trained on another matrix; {_REMEDY}"
        )
