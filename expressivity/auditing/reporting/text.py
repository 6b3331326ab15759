"""An audit's report as text."""

import itertools
import shlex
import textwrap
from collections.abc import Iterator, Sequence

import networkx as nx

from expressivity.auditing.reporting.records import Behaviour, Count, Findings, Witness
from expressivity.probing.examples import Examples
from expressivity.probing.noise import SPLIT_MARGIN
from expressivity.probing.wording import (
    counted,
    describe,
    describe_pair,
    has_labels,
    letters,
    written_edges,
)
from expressivity.search.attack import STEPS

_WIDTH = 88
_MOST_EDGES_WRITTEN = 16
_TITLES = {
    "missed": "Missed: the smallest pair found that {reference} splits and the model ties",
    "beyond": "Beyond: the smallest pair found that the model splits and {reference} never does",
    "edge order": "One graph, with its edges in two orders",
    "node order": "One graph, with its nodes numbered in two ways",
    "endpoint order": "One link, with its two ends in either order",
    "batch": "Graph a alone, and in one batch with graph b",
}
_SUMMARIES = {
    "matches": "{passes}, and splits no pair tried that {reference} always ties",
    "weaker": "ties {unit}s that {test} can split",
    "stronger": "{passes}, and splits {unit}s that {reference} never does",
    "incomparable": "ties {unit}s that {test} can split, yet splits others that {reference} "
    "never does",
}
_CAUSES = {
    "edge order": "the order of the edges",
    "node order": "how the nodes are numbered",
    "endpoint order": "which end of a link comes first",
    "batch": "the other graphs in the batch",
}
_ARCS = {
    "in": ", hearing only the arcs into a node",
    "out": ", hearing only the arcs out of a node",
    "ignored": ", with the arcs' directions ignored",
}
_PLURALS = {"adamic-adar": "Adamic-Adar indices", "distance": "distances"}


def render(report: Findings) -> str:
    sections = [
        [f"{report.model}: {report.verdict}", *_paragraph(summary(report))],
        *(list(_witness(witness, report)) for witness in report.witnesses),
        _bullets(f"Above {report.reference}", tuple(_levels(report))),
        _bullets(
            "Counting" + ", with these weights" * report.given_weights, tuple(_counts(report))
        ),
        _bullets("What to change", report.advice),
        _call(report),
        _bullets("What this rests on", tuple(_grounds(report))),
        _bullets("Notes", report.notes),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _paragraph(text: str, first: str = "  ") -> list[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_on_hyphens=False,
        break_long_words=False,
    )


def _bullets(title: str, items: tuple[str, ...]) -> list[str]:
    return [title, *(line for item in items for line in _paragraph(item, "  - "))] if items else []


def title(witness: Witness, report: Findings) -> str:
    usual = f"One {report.unit}, with another {witness.kind}"
    return _TITLES.get(witness.kind, usual).format(reference=report.reference)


def summary(report: Findings) -> str:
    assumed = [f"Given `{x.name}` as {x.meaning}:" for x in report.call if x.assumed]
    if fault := report.not_invariant:
        cause = _CAUSES.get(fault.kind, f"the {fault.kind}")
        return " ".join([*assumed, f"Its output depends on {cause}.", *_violation(report)])
    assert report.rounds is not None and report.coverage is not None
    test = f"{counted(report.rounds, 'round')} of {report.reference}"
    test += " with edge labels" if report.coverage.edge_labels > 1 else ""
    passes = f"splits every {report.coverage.pairs} tried that {test} can"
    if not report.coverage.complete:
        passes = f"was not seen to tie any {report.coverage.pairs} that {test} can split"
    claim = _SUMMARIES[report.verdict].format(test=test, passes=passes, **vars(report))
    sentences = [*assumed, f"{'With these weights it' if report.given_weights else 'It'} {claim}."]
    if report.missed and report.rounds_passed:
        verdict = "is `stronger`" if report.beyond else "`matches`"
        sentences.append(f"Held to {counted(report.rounds_passed, 'round')}, it {verdict}.")
    if report.early and report.early.round:
        first, second = describe_pair(report.early.examples)
        takes = f"{report.reference} {counted(report.early.round, 'round')}"
        sentences.append(f"It also splits {first} from {second}, which takes {takes}.")
    if report.behaviour:
        sentences.append(f"On the graphs tried it {describe_behaviour(report.behaviour)}.")
    return " ".join(sentences)


def _violation(report: Findings) -> Iterator[str]:
    if found := report.violation:
        ratio = f": a ratio of {found.change / found.usual_gap:.2g}" if found.usual_gap else ""
        yield (
            f"On small graphs that moved an output by up to {found.change:.2g}, where the usual "
            f"gap between two {report.unit}s is {found.usual_gap:.2g}{ratio}."
        )


def describe_behaviour(behaviour: Behaviour) -> str:
    text = f"{'behaves as' if behaviour.exact else 'splits no more than'} `{behaviour.test}`"
    if behaviour.rounds is None:
        return text
    text += f", {counted(behaviour.rounds, 'round')}"
    text += f", with {behaviour.readout} readout" if behaviour.readout else ""
    if behaviour.all_rounds is not None:
        text += " of" if behaviour.readout else ", read at"
        text += " every layer" if behaviour.all_rounds else " the last layer"
    return text + _ARCS.get(behaviour.arcs, "")


def _witness(witness: Witness, report: Findings) -> Iterator[str]:
    yield title(witness, report)
    labelled = has_labels(witness.examples.graphs)
    for name, one in zip("ab", witness.examples, strict=True):
        yield from _paragraph(describe(one, labelled=labelled), f"  {name}  ")
        if labelled:
            yield from _paragraph(" ".join(letters(one.graphs)), "     labels ")
        yield from _paragraph(written_edges(one.graphs), "     edges  ")
    yield ""
    yield from _paragraph(f"{measured(witness, report)} This code measures the difference again:")
    yield ""
    yield from textwrap.indent(witness.code, "    ").splitlines()


def measured(witness: Witness, report: Findings) -> str:
    differ = f"differ by {witness.gap:.1e}" if witness.gap else "are equal"
    outputs = f"outputs {differ}, where the noise floor is {witness.noise:.1e}."
    if witness.kind == "edge order" and len(set(witness.examples.keys)) == 1:
        return f"The arcs were first sorted by destination, and then not. Shown: the {outputs}"
    if witness.kind != "missed":
        return f"Shown: the {outputs}"
    where = "by their labels alone" if witness.round == 0 else f"in round {witness.round}"
    tie = f"With these weights the model's {outputs}"
    if not report.given_weights:
        tie = (
            f"The model ties them under {counted(witness.draws, 'set')} of weights, and after "
            f"{2 * STEPS} training steps that tried to separate them. Even at their furthest "
            f"apart, the {outputs}"
        )
    proof = witness.proof or "A tie is evidence, not proof."
    return f"{report.reference} splits them {where}. {tie} {proof}"


def _call(report: Findings) -> list[str]:
    if not report.call:
        return []
    lines = ["What `forward` was given, for some small graphs"]
    for each in report.call:
        lines += _paragraph(f"{each.name} {each.shape}: {each.meaning}", "  - ")
    if report.left_out:
        lines += _paragraph(f"Left out: {'; '.join(report.left_out)}.", "  - ")
    return lines


def _levels(report: Findings) -> Iterator[str]:
    """Nothing for an invariant model that stays within the reference, as its verdict says all."""
    witnesses = {level.test: level.witness for level in report.levels if level.witness}
    if report.not_invariant and report.levels:
        yield (
            "A pair counts as split when its outputs over many random orders differ by far more "
            f"than those of one {report.unit} do. A few pairs were tried for each test"
            + ("." if witnesses else f", and none that {report.reference} ties was split.")
        )
    if not witnesses:
        return
    exceeded = {test: _pair(witness) for test, witness in witnesses.items()}
    within = [x.test for x in report.levels if not x.exceeded and {*x.refines} <= exceeded.keys()]
    rest = f"; nothing was found beyond {_listed(within, 'or')}" if within else ""
    yield f"It exceeds {_listed(list(exceeded), 'and')}{rest}."
    shown = list(exceeded)[1 if report.beyond else 0 :]
    for pair, group in itertools.groupby(shown, exceeded.get):
        tests = list(group)
        yield f"It splits {pair}, which {_listed(tests, 'and')} tie{'s' * (len(tests) == 1)}."


def _counts(report: Findings) -> Iterator[str]:
    lost = [count for count in report.counts if count.cannot]
    for proved in (True, False):
        group = [count for count in lost if count.proved == proved]
        if proved:
            claim, status = "It cannot count", "proved for all weights"
        elif report.not_invariant:
            claim, status = "It was not seen to count", "seen on average over orders, not proved"
        elif report.given_weights:
            claim, status = "It does not count", "seen with these weights"
        else:
            claim, status = "It was not seen to count", "seen in every draw, not proved"
        if len(group) > 1 and not any(level.exceeded for level in report.levels):
            yield (
                f"{claim} {_listed([_plural(each) for each in group], 'or')}. For each it ties a "
                f"pair that differs in that count; for {_plural(group[0])}, "
                f"{_counted_pair(group[0])}. These ties are {status}."
            )
        else:
            for count in group:
                yield f"{claim} {_plural(count)}: it ties {_counted_pair(count)} ({status})."
    if others := [_plural(count) for count in report.counts if not count.cannot]:
        yield f"No tied pair was found that differs in its {_listed(others, 'or')}."


def _plural(count: Count) -> str:
    shape, _, nodes = count.pattern.partition("-")
    if nodes.isdigit():
        return f"{nodes}-{shape}s"
    return _PLURALS.get(count.pattern, count.pattern.replace("-", " "))


def _counted_pair(count: Count) -> str:
    assert count.witness is not None and count.numbers is not None
    first, second = (
        "no path" if x is None else f"{x:,}" if isinstance(x, int) else f"{x:.3g}"
        for x in count.numbers
    )
    return f"{_pair(count.witness)}, which have {first} and {second}"


def _pair(witness: Witness) -> str:
    """In words where those tell the two examples apart, or else as `compare` takes them."""
    examples = witness.examples
    if witness.at:  # both lie in one graph, whose edges show how its nodes are numbered
        graph, unit = examples.graphs[0], "nodes" if len(witness.at[0]) == 1 else "links"
        first, second = ("-".join(map(str, place)) for place in witness.at)
        is_short = graph.num_edges <= _MOST_EDGES_WRITTEN
        where = _spelt_out(Examples(graph), has_labels(graph), in_full=is_short)
        return f"the {unit} {first} and {second} of {where}"
    names = describe_pair(examples)
    if all(" nodes and " not in name for name in names) and names[0] != names[1]:
        return " and ".join(f"({name})" for name in names)
    return " and ".join(_spelt_out(one, has_labels(examples.graphs)) for one in examples)


def _spelt_out(one: Examples, labelled: bool, *, in_full: bool = False) -> str:
    if labelled or in_full or one.graphs.directed:
        return f"(labels {''.join(letters(one.graphs))}, edges {written_edges(one.graphs)})"
    code = nx.to_graph6_bytes(one.to_networkx()[0], header=False).decode().strip()
    return shlex.quote(f"g6:{code}")


def _listed(names: Sequence[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _grounds(report: Findings) -> Iterator[str]:
    if (coverage := report.coverage) is None:
        return
    yield (
        f"{coverage.graphs:,} graphs, with up to {coverage.largest_size} nodes and degrees up to "
        f"{coverage.largest_degree}: all "
        f"{'that the transform takes ' * bool(coverage.rejected)}{coverage.exhausted}; and some "
        "larger hard cases. The report speaks for these graphs only."
    )

    def under(draws: int) -> str:
        return "" if report.given_weights else f", nearly all under {draws} weight draws or more"

    yield (
        f"{coverage.split_pairs:,} {coverage.pairs}s that {report.reference} splits within "
        f"{counted(report.rounds or 0, 'round')}{under(coverage.draws)}. "
        + ("Each split was shown." if coverage.complete and not report.missed else "")
    )
    yield (
        f"{coverage.tied_pairs:,} pairs that {report.reference} ties"
        f"{under(coverage.draws if report.beyond else coverage.tied_pair_draws)}. "
        + ("Where the model ties a pair, that" if report.beyond else "That the model ties them too")
        + " is evidence, not proof."
    )
    yield (
        f"A noise floor (what rounding alone can change) of {coverage.noise_floor:.0e} of the "
        f"outputs' size. A split needs a difference of {SPLIT_MARGIN:,.0f} times that."
    )
    if coverage.margin:
        kept = _listed(coverage.precisions, "and") if coverage.precisions else "no narrower type"
        yield (
            f"The closest two outputs that were split differed by {coverage.margin:.0e} noise "
            f"floors. Besides float64, they still differed in {kept}."
        )
    assert report.measured_depth is not None
    yield (
        f"A measured depth of {counted(report.measured_depth, 'round')}. Reordering nodes, edges "
        f"and graphs changed nothing but the rounding. Seed {report.seed}."
    )
