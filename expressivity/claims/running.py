"""Run claims, and count the cases that say something about them."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import hypothesis
from threadpoolctl import threadpool_limits

from expressivity.claims.conditions import PremiseNotMetError
from expressivity.claims.definition import Check, Claim
from expressivity.claims.laboratory import Laboratory
from expressivity.claims.registry import CLAIMS
from expressivity.claims.reports import CheckResult, ClaimResult, Verification, as_plain_data
from expressivity.strategies.options import require_at_least
from expressivity.strategies.search import Failure, find_failure
from wl.errors import InputError, require_choice

# Asking for many examples must not fail a check whose different cases run out.
_ENOUGH_CASES = 10


def verify(
    claims: str | Iterable[str] | None = None,
    *,
    examples: int = 30,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Verification:
    """Check the paper's claims on generated graphs and multisets.

    Args:
        claims: The id of a claim, such as `lemma-5`, or several. By default all are checked.
        examples: How many generated cases that meet its premise each check of a claim runs on.
        seed: Decides the cases and the networks' weights.
        progress: Called as `progress(done, total)` after each claim.

    Returns:
        Whether each claim held, with the smallest case found for any that did not.

    >>> (claim,) = verify("lemma-7", examples=10).claims
    >>> claim.holds, claim.checks[1].text
    (True, 'a bias breaks that tie')
    """
    if isinstance(claims, str):
        claims = [claims]
    ids = list(dict.fromkeys(CLAIMS if claims is None else claims))
    if not ids:
        raise InputError("there is no claim to verify: the list of ids is empty")
    for claim_id in ids:
        require_choice("claim", claim_id, CLAIMS)
    require_at_least(1, examples=examples)
    require_at_least(0, seed=seed)

    lab = Laboratory(seed)
    results = []
    # On graphs this small, more threads spend their time waiting for each other.
    with threadpool_limits(1):
        for claim_id in ids:
            results.append(run_claim(CLAIMS[claim_id], lab, examples))
            if progress is not None:
                progress(len(results), len(ids))
    return Verification(claims=tuple(results), examples=examples, seed=seed)


def run_claim(claim: Claim, lab: Laboratory, examples: int) -> ClaimResult:
    checks = tuple(run_check(check, lab, examples) for check in claim.checks)
    return ClaimResult(id=claim.id, statement=claim.statement, checks=checks)


def run_check(check: Check, lab: Laboratory, examples: int) -> CheckResult:
    passed: set[str] = set()

    def meets_premise(case: Any) -> bool:
        key = repr(as_plain_data(case))
        if key not in passed:
            try:
                check.body(lab, case)
            except PremiseNotMetError:
                return False
            except InputError as error:  # NaN outputs, or a code that its decoder refuses
                raise AssertionError(error) from error
            passed.add(key)
        return True

    if isinstance(check.cases, Sequence):
        needed = len(check.cases)
        failure = _first_failure(check.cases, meets_premise)
    else:
        needed = min(1 + examples // 4, _ENOUGH_CASES)
        search = partial(
            find_failure,
            check.cases,
            lambda case: hypothesis.assume(meets_premise(case)),
            # Checks that share a strategy should not share their cases.
            seed=lab.seed << 32 | zlib.crc32(check.text.encode()),
        )
        failure = search(examples=examples)
        if failure is None and len(passed) < needed:
            # Hypothesis starts with the simplest cases, and a short run may only repeat them.
            failure = search(examples=10 * _ENOUGH_CASES)
    if failure is None and len(passed) < needed:
        failure = Failure(None, f"only {len(passed)} cases met the premise; {needed} are needed")
    return CheckResult(
        text=check.text,
        cases=len(passed),
        needed=needed,
        failure=None if failure is None else failure.message,
        counterexample=None if failure is None else failure.case,
    )


def _first_failure(cases: Iterable[Any], run: Callable[[Any], object]) -> Failure[Any] | None:
    for case in cases:
        try:
            run(case)
        except AssertionError as error:
            return Failure(case, str(error))
    return None
