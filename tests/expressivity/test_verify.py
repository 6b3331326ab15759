import importlib
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import expressivity
from expressivity import constructions
from expressivity.claims.registry import CLAIMS
from wl import InputError

ROOT = Path(__file__).parents[2]


def test_json_reports_each_claim_even_from_one_example(cli):
    ids = ["corollary-8", "lemma-4", "lstm"]  # their simplest cases fail their premises
    outcome = cli("verify", "--examples", 1, "--json", *(f"--claim={each}" for each in ids))
    claims = outcome.json["claims"]
    assert (outcome.status, [claim["id"] for claim in claims]) == (0, ids)
    assert all(claim["holds"] is True and claim["cases"] >= 1 for claim in claims)


def test_chosen_claims_list_their_checks(cli):
    outcome = cli("verify", "--claim", "lemma-7", "--claim", "lemma-5", "--examples", 5)
    assert outcome.status == 0
    assert "a bias breaks that tie" in outcome.out and "2 of 2 claims hold" in outcome.out


def test_a_failure_gives_status_1_and_the_smallest_case(cli, monkeypatch):
    monkeypatch.setattr(constructions, "decode_sum", lambda code, bound: ())
    outcome = cli("verify", "--claim", "lemma-5")
    assert outcome.status == 1
    assert "FAILS" in outcome.out and "smallest case: [0]" in outcome.out
    (claim,) = cli("verify", "--claim", "lemma-5", "--json").json["claims"]
    assert claim["holds"] is False and claim["checks"][0]["counterexample"] == [0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--claim", "lemma5"], "did you mean 'lemma-5'"),
        (["--examples", 0], "--examples"),
        (["--seed", -1], "--seed"),
    ],
)
def test_bad_options_give_one_line_and_status_2(cli, arguments, cause):
    outcome = cli("verify", *arguments)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err


def test_no_claims_is_not_a_pass():
    with pytest.raises(InputError, match="no claim"):
        expressivity.verify([])


def test_more_examples_give_more_cases_and_a_seed_repeats():
    few, many, again = (expressivity.verify("lemma-5", examples=n, seed=2**70) for n in (5, 50, 50))
    assert few.claims[0].cases < many.claims[0].cases and many == again


def test_the_callers_random_state_and_dtype_are_kept():
    python_state, torch_state = random.getstate(), torch.get_rng_state()
    assert expressivity.verify("attention", examples=2).holds
    assert random.getstate() == python_state and torch.equal(torch.get_rng_state(), torch_state)
    assert torch.get_default_dtype() == torch.float32


@pytest.mark.slow
def test_nothing_is_left_in_the_working_folder(tmp_path):
    command = [sys.executable, "-m", "expressivity", "verify", "--claim", "lemma-5"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run(
        command, cwd=tmp_path, env=environment, check=True, capture_output=True, timeout=600
    )
    assert list(tmp_path.iterdir()) == []


def test_the_manual_links_each_claim_to_its_definition():
    manual = (ROOT / "docs" / "claims.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| \[(`[^]]+`)\]\(\.\./(\S+?)\)", manual, flags=re.MULTILINE)
    links = {name: path for names, path in rows for name in re.findall(r"`([\w-]+)`", names)}
    assert list(links) == list(CLAIMS)
    for claim_id, path in links.items():
        module = importlib.import_module(path.removesuffix(".py").replace("/", "."))
        name = claim_id.upper().replace("-", "_")
        if CLAIMS[claim_id] not in getattr(module, "NETWORKS", ()):
            assert f"\n{name} = " in (ROOT / path).read_text(encoding="utf-8")
