"""`expressivity verify`"""

from json import dumps
from typing import TYPE_CHECKING, Any

from expressivity.cli.options import Natural, Positive
from expressivity.cli.output import JsonOption, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from expressivity.claims import ClaimResult


def command(
    *,
    claim: list[str] | None = None,
    examples: Positive = 30,
    seed: Natural = 0,
    json: JsonOption = False,
) -> int:
    """Check the claims of "How Powerful are Graph Neural Networks?".

    Args:
        claim (ID): Check only this claim, such as lemma-5, and list its checks. Repeat the option
            for several.
        examples (N): Run each check of a claim on N generated cases.
        seed (S): This seed decides the cases and the networks' weights.
    """
    from expressivity.claims import reports, verify

    with progress_bar("Checking claims") as progress:
        result = verify(claim or None, examples=examples, seed=seed, progress=progress)
    claims = [_as_json(each) for each in result.claims]
    if json:
        print_json({"holds": result.holds, "examples": examples, "seed": seed, "claims": claims})
    else:
        print_table(reports.COLUMNS, reports.rows(result, each_check=bool(claim)))
        _print_failures(claims)
        holding, cases = (sum(each[key] for each in claims) for key in ("holds", "cases"))
        say(f"\n{holding} of {len(claims)} claims hold, on {cases} cases (seed {seed}).")
    return 0 if result.holds else 1


def _as_json(claim: "ClaimResult") -> dict[str, Any]:
    from expressivity.claims.reports import as_plain_data

    checks = [
        vars(check) | {"holds": check.holds, "counterexample": as_plain_data(check.counterexample)}
        for check in claim.checks
    ]
    return vars(claim) | {"holds": claim.holds, "cases": claim.cases, "checks": checks}


def _print_failures(claims: list[dict[str, Any]]) -> None:
    for claim in claims:
        for check in claim["checks"]:
            if not check["holds"]:
                say(f"\n{claim['id']} fails: {check['text']}\n  found: {check['failure']}")
            if check["counterexample"] is not None:
                say(f"  smallest case: {dumps(check['counterexample'])}")
