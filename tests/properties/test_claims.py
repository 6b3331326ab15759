"""Every claim of the paper, exactly as `expressivity verify` runs it."""

import secrets

import pytest
from hypothesis import settings

import gnn
from expressivity.claims.laboratory import Laboratory
from expressivity.claims.registry import CLAIMS
from expressivity.claims.reports import as_plain_data
from expressivity.claims.running import run_claim
from wl.refinement import RULES


@pytest.fixture(scope="module")
def lab():
    return Laboratory(seed=0 if settings().derandomize else secrets.randbits(32))


@pytest.mark.parametrize("claim_id", CLAIMS)
def test_claim_holds(claim_id, lab):
    examples = settings().max_examples // 2
    for check in run_claim(CLAIMS[claim_id], lab, examples).checks:
        assert check.holds, (
            f"{check.text}: {check.failure} on {as_plain_data(check.counterexample)}, "
            f"seed {lab.seed}"
        )


def test_every_model_with_a_rule_is_held_to_it_on_ties_and_on_splits():
    seen = set()

    class Recording(Laboratory):
        def require_matches(self, model, graphs, exact):
            seen.add((model, exact[-1][0] == exact[-1][1]))

    for claim_id in ("theorem-3", "figure-2", "attention"):
        run_claim(CLAIMS[claim_id], Recording(), examples=1)
    models = [name for name, spec in gnn.MODELS.items() if spec.rule in RULES]
    assert len(models) >= 10
    assert seen == {(model, tied) for model in models for tied in (False, True)}
