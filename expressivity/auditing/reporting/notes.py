"""What a reader must know beside the verdict: what the model was given, and what was left out."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from expressivity.auditing.depth import MAX_DEPTH, Depth
from expressivity.auditing.questions.question import Question
from expressivity.probing.domain import Domain
from expressivity.probing.subject import Subject
from expressivity.probing.wording import BONDS, counted, describe
from expressivity.search.evidence import Evidence

_ENTRIES_SHOWN = 12


def on_depth(depth: Depth, rounds: int) -> Iterator[str]:
    if depth.hops == 0 and rounds > 0:
        yield (
            "No label was seen to reach a neighbour, as when a model ignores the edges or the "
            "labels, or uses the edges only to weight its nodes."
        )
    if depth.hops == MAX_DEPTH:
        yield f"The depth is {depth.hops} or more, which is as far as it is measured."
    if depth.is_global:
        yield (
            "A node also hears from the far side of its graph, as through a virtual node, global "
            "attention, a norm or a sum over all nodes. The depth is that of the local layers: "
            "the hops that a label travels through them."
        )


def on_inputs(subject: Subject[Question]) -> Iterator[str]:
    if subject.domain.unit != "graph" and subject.built_in is not None:
        yield (
            "A node's row is its state in the last layer. Training on nodes or links reads every "
            "layer, and so may tell more apart."
        )
    yield from subject.domain.notes()
    yield from [*subject.domain.legend()] or _on_labels(subject)
    if (part := subject.network.network.part) is not None:
        yield f"Of what the model returns, item {part!r} was audited."


def _on_labels(subject: Subject[Domain]) -> Iterator[str]:
    alphabet = subject.network.alphabet
    labels, edge_labels = subject.domain.labels, subject.domain.edge_labels
    plain = "no node labels" if edge_labels > 1 else "only unlabelled graphs"
    if alphabet.node_table is not None and labels > 1:
        yield f"Labels are rows of the example: {_legend('ABC', alphabet.node_table)}."
    elif alphabet.node_table is not None:
        yield f"The example's nodes are all alike, so {plain} were tried."
    elif labels == 1:
        yield f"The model takes one input feature, so {plain} were tried."
    elif alphabet.labels > labels:
        yield f"Labels were one-hot in the first {labels} of {alphabet.labels} input features."
    if edge_labels > 1 and alphabet.edge_table is not None:
        yield f"Edge labels are written {_legend(BONDS, alphabet.edge_table)}."
    elif edge_labels > 1:
        yield f"Edge labels are written {_legend(BONDS[:edge_labels], torch.arange(edge_labels))}."
    elif alphabet.edge_labels:
        yield "All edges had the same features, so no graph with edge labels was tried."
    elif subject.reads_edges:
        yield (
            "The model was given no edge features, so edge labels were not tried. If it reads "
            "them, give --edge-features N or --example."
        )


def _legend(names: str, table: Tensor) -> str:
    def written(row: Tensor) -> str:
        if row.numel() > _ENTRIES_SHOWN:
            places = row.flatten().nonzero()[:, 0].tolist()
            more = ", ..." * (len(places) > _ENTRIES_SHOWN)
            return f"a row with entries at [{', '.join(map(str, places[:_ENTRIES_SHOWN]))}{more}]"
        entries = ", ".join(f"{entry:.4g}" for entry in row.flatten().tolist())
        return f"[{entries}]" if row.ndim else entries

    return "; ".join(
        f"`{name}` for {written(row)}" for name, row in zip(names, table, strict=False)
    )


def on_weights(subject: Subject[Domain], missed: bool) -> Iterator[str]:
    harness = subject.network
    trainable = [parameter.requires_grad for parameter in harness.parameters()]
    if not subject.given_weights and any(trainable) and not all(trainable):
        yield (
            f"The draws left {counted(trainable.count(False), 'frozen parameter')} as given. To "
            "audit the architecture alone, call requires_grad_() on the model."
        )
    embeds = any(isinstance(layer, nn.Embedding) for layer in harness.modules())
    if missed and embeds and harness.alphabet.node_table is None:
        yield (
            "Labels were given as one-hot rows. If the model's Embedding expects node types, "
            "give some of your data as --example, or look up x.argmax(-1)."
        )
    if subject.trained:
        yield "Training split a pair that no draw had split, and its weights joined the draws."
    if harness.precision.rounded_outside:
        yield (
            "Some numbers reached torch already in float32, as from NumPy, and keep that rounding. "
            "The rest was computed in float64."
        )
    elif harness.precision.met_float32:
        yield "What the model keeps in float32 was computed in float64."


def on_gaps(subject: Subject[Domain], sources: Sequence[Evidence] = ()) -> Iterator[str]:
    if subject.rejected:
        smallest, reason = min(subject.rejected.values(), key=lambda each: each[0].cost())
        yield (
            f"Graphs that the transform rejects were skipped, {len(subject.rejected):,} in all. "
            f"On the smallest, {describe(smallest)}, {reason.rstrip('.')}."
        )
    if subject.skipped:
        nodes, reason = min(subject.skipped)
        reason = reason.partition(". It was given")[0].rstrip(".")
        yield f"Some probes of {nodes} nodes or more were skipped: {reason}."
    if undecided := sum(evidence.undecided for evidence in sources):
        yield (
            f"{counted(undecided, 'pair')} differed by too much for a tie and too little "
            "for a split, and counted as neither."
        )
