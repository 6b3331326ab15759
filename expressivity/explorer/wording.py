"""What the explorer says about each round."""

from collections.abc import Callable

from expressivity.plot.histograms import SEEN
from expressivity.plot.stages import Stage
from wl.comparison import Comparison
from wl.display import leaving_out

NOUNS = {1: "node", 2: "pair", 3: "triple"}


def verdict_of(
    result: Comparison, stage: Stage, is_last: bool, isomorphic: Callable[[], bool | None]
) -> tuple[str, str]:
    """The outcome as it is known by `stage` (open, split or tie), and a sentence."""
    what = "two nodes' colours" if result.nodes else SEEN[result.readout]
    if result.round is not None and stage.round > result.round:
        return "split", f"Split: the {what} first differed in round {result.round:,}."
    if stage.round == result.round:
        return "split", f"Split: the {what} differ."
    if not is_last:
        return "open", f"The {what} are equal so far."
    rest = leaving_out(result.graphs.left_out)
    tie = (
        f"Tie for good{rest}: this round changed nothing."
        if stage.repeats
        else f"Tie up to this round{rest}."
    )
    facts = (
        ("An isomorphism takes one node to the other.", "No isomorphism takes one to the other.")
        if result.nodes
        else ("The graphs are isomorphic.", "Yet the graphs are not isomorphic.")
    )
    known = isomorphic()
    return "tie", tie if known is None else f"{tie} {facts[not known]}"
