"""What to change in a model, whatever the question."""

from collections.abc import Iterator, Set

_EIGENVECTORS = {"eig", "eigh", "eigs", "eigsh", "svd", "svds", "lobpcg"}
_RANDOM = {"rand", "randn", "rand_like", "randn_like", "randperm", "normal_", "uniform_"}

_NOT_INVARIANT = {
    "edge order": (
        "Aggregate neighbours with a symmetric function such as a sum. An LSTM, a concatenation, "
        "a limit on the neighbours, or code that assumes sorted edges reads their order."
    ),
    "node order": (
        "Remove whatever reads a node's index: position encodings, row 0 as a readout, a limit "
        "on the nodes, or a top-k or sort that must choose between equal scores."
    ),
    "endpoint order": (
        "Join a link's two rows symmetrically, as by their product and their sum, or add the "
        "scores of both orders. Side by side, they give (u, v) and (v, u) different scores. If "
        "your links have a direction, audit with --directed."
    ),
    "batch": (
        "Compute statistics per graph, by `batch`. Look for a mean or softmax over all rows, "
        "unmasked padding, a node's index, or BatchNorm with track_running_stats=False."
    ),
}
CAPPED = (
    "Only the large probes showed a tie, so look for a cap: a clamped degree, a top-k or "
    "sort pooling, a limit on nodes or neighbours, or an activation that saturates."
)


def for_a_fault(cause: str, called: Set[str]) -> Iterator[str]:
    """`called` has the names of the functions that the model and its transform ran."""
    if cause != "batch" and _EIGENVECTORS & {name.removeprefix("linalg_") for name in called}:
        yield (
            "It computes eigenvectors. Their signs, and their basis where an eigenvalue repeats, "
            "depend on how the graph is written down. Use what depends on neither: random-walk "
            "encodings, eigenvalues, or the projection on each eigenspace."
        )
    elif cause != "batch" and _RANDOM & called:
        yield (
            "It draws random numbers, which the audit seeds alike on each call, so each node gets "
            "those of its place. To score a random model, use `expressivity suite BREC --protocol "
            "brec`."
        )
    else:
        yield _NOT_INVARIANT.get(cause, f"Use a symmetric function wherever it reads the {cause}.")
