"""`expressivity verify`"""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from expressivity.cli.output import JsonOption, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from expressivity.claims import ClaimResult, Verification


def command(
    claim: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Check only this claim, such as lemma-5; may repeat."),
    ] = None,
    examples: Annotated[
        int, typer.Option(min=1, help="Generated cases for each check of a claim.")
    ] = 30,
    seed: Annotated[int, typer.Option(min=0, help="Decides the cases and the weights.")] = 0,
    as_json: JsonOption = False,
) -> int:
    """Check the claims of "How Powerful are Graph Neural Networks?"."""
    from expressivity.claims import verify

    with progress_bar("Checking claims") as report:
        result = verify(claim or None, examples=examples, seed=seed, progress=report)
    if as_json:
        claims = [_as_json(claim) for claim in result.claims]
        print_json({"holds": result.holds, "examples": examples, "seed": seed, "claims": claims})
    else:
        _print(result, each_check=bool(claim))
    return 0 if result.holds else 1


def _as_json(claim: "ClaimResult") -> dict[str, Any]:
    from expressivity.claims.reports import as_plain_data

    checks = [
        vars(check) | {"holds": check.holds, "counterexample": as_plain_data(check.counterexample)}
        for check in claim.checks
    ]
    return vars(claim) | {"holds": claim.holds, "cases": claim.cases, "checks": checks}


def _print(result: "Verification", *, each_check: bool) -> None:
    verdicts = {True: "holds", False: "FAILS"}
    rows = []
    for claim in result.claims:
        rows.append([claim.id, verdicts[claim.holds], claim.cases, claim.statement])
        if each_check:
            rows += [["", verdicts[c.holds], c.cases, f"- {c.text}"] for c in claim.checks]
    print_table(["claim", "result", "cases", "statement"], rows)
    for claim in result.claims:
        for check in _as_json(claim)["checks"]:
            if not check["holds"]:
                say(f"\n{claim.id} fails: {check['text']}\n  found: {check['failure']}")
            if check["counterexample"] is not None:
                say(f"  smallest case: {json.dumps(check['counterexample'])}")
    holding = sum(claim.holds for claim in result.claims)
    cases = sum(claim.cases for claim in result.claims)
    say(f"\n{holding} of {len(result.claims)} claims hold, on {cases} cases (seed {result.seed}).")
