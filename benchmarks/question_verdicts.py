"""Audit generated models of nodes, links, digraphs and typed graphs, and count the mistakes.

    python -m benchmarks.question_verdicts LOG [MODELS]

Each question gets MODELS (300) different ones, which take the five verdicts in turn. LOG gets a
line for each, and a run goes on from what it holds. `tests/expressivity/auditing/
question_recipes.py` has their parts. The status is 1 if anything was wrong.
"""

import itertools
import json
import sys
import time
from collections import Counter
from pathlib import Path

from expressivity.auditing import VERDICTS
from tests.expressivity.auditing.question_recipes import QUESTIONS, faults, generate
from wl import InputError

CANDIDATES = 2_000


def models(question):
    """A verdict drops out once it has no new model: only 45 models of nodes match."""
    seen = set()
    numbers = {verdict: iter(range(CANDIDATES)) for verdict in VERDICTS}
    for verdict in list(VERDICTS) * CANDIDATES:
        candidates = (generate(question, verdict, number) for number in numbers[verdict])
        if recipe := next((each for each in candidates if each not in seen), None):
            seen.add(recipe)
            yield recipe


def judged(question, number, recipe):
    start, missed = time.process_time(), None
    try:
        report, mistakes = faults(recipe, seed=number // 100, in_full=number % 4 == 0)
        outcome, missed = report.verdict, report.missed
    except InputError as error:
        outcome, mistakes = str(error), ["no verdict"]
    return {
        "question": question,
        "number": number,
        "recipe": repr(recipe),
        "outcome": outcome,
        "counted": [
            "models",
            *["missed pairs"] * bool(missed),
            *["proved"] * bool(missed and missed.proved),
        ],
        "mistakes": mistakes,
        "seconds": round(time.process_time() - start, 1),
    }


def main(log, count=300):
    log, streams = Path(log), {question: models(question) for question in QUESTIONS}
    rows = list(map(json.loads, log.read_text().splitlines())) if log.exists() else []
    done = {(row["question"], row["number"]) for row in rows}
    for number, question in itertools.product(range(int(count)), QUESTIONS):
        recipe = next(streams[question])
        if (question, number) not in done:
            rows.append(row := judged(question, number, recipe))
            with log.open("a") as file:
                print(json.dumps(row), file=file)
            if row["mistakes"]:
                print(row, flush=True)
    for question in QUESTIONS:
        own = (row for row in rows if row["question"] == question)
        print(question, dict(Counter(x for row in own for x in row["counted"] + row["mistakes"])))
    return int(any(row["mistakes"] for row in rows))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
