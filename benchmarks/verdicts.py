"""Audit generated models whose right verdicts are known, and count the audit's mistakes.

    python -m benchmarks.verdicts [FIRST END [RECORD]]

The 1,000 models are all different, and take the five verdicts in turn; FIRST and END choose some.
`tests/expressivity/auditing/recipes.py` has their parts. The file RECORD gets a line for each
model, and those that it holds are not run again. The status is 1 if anything was wrong.
"""

import json
import sys
import time
from collections import Counter
from itertools import chain
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, settings

from expressivity.auditing import VERDICTS
from tests.expressivity.auditing.recipes import NEAR_TIES, faults, recipes
from wl import InputError

MODELS = 1000
MISTAKES = ("wrong verdict", "false proof", "wrong missed pair", "wrong beyond pair")


def generate(verdict, count):
    found = {}

    @settings(
        max_examples=4 * count,
        derandomize=True,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(recipes(verdict))
    def keep(recipe):
        found[recipe] = None

    keep()
    return list(found)[:count]


def all_models():
    shares = [generate(verdict, MODELS // len(VERDICTS)) for verdict in VERDICTS]
    return list(chain.from_iterable(zip(*shares, strict=True)))


def judge(number, recipe):
    start = time.process_time()
    try:
        report, found = faults(recipe, NEAR_TIES[number % len(NEAR_TIES)], seed=number // 100)
        outcome, missed = report.verdict, report.missed
    except InputError as error:
        outcome, missed, found = str(error), None, ["wrong verdict"]
    return {
        "number": number,
        "recipe": repr(recipe),
        "outcome": outcome,
        "tally": [
            "models",
            *found,
            *(["missed pairs"] + ["proved"] * missed.proved if missed else []),
        ],
        "seconds": time.process_time() - start,
    }


def main(first=0, end=MODELS, record=None):
    models, seconds = all_models(), 0
    lines = Path(record).read_text().splitlines() if record and Path(record).exists() else []
    known = {each["recipe"]: each for each in map(json.loads, lines)}
    totals = Counter(dict.fromkeys(("models", "missed pairs", "proved", *MISTAKES), 0))
    for number in range(int(first), int(end)):
        if (result := known.get(repr(models[number]))) is None:
            result = judge(number, models[number])
            if record:
                with Path(record).open("a") as file:
                    print(json.dumps(result), file=file)
        totals.update(result["tally"])
        seconds += result["seconds"]
        if found := set(result["tally"]) & set(MISTAKES):
            print(f"{number}: {found}: {result['recipe']}, got {result['outcome']}", flush=True)
        if totals["models"] % 50 == 0 or number == int(end) - 1:
            counts = ", ".join(f"{name}: {count:,}" for name, count in totals.items())
            print(f"{counts}; {seconds:,.0f} s of processor time", flush=True)
    return int(any(totals[mistake] for mistake in MISTAKES))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
