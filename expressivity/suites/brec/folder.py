"""The outcomes so far, kept in one file so that a run resumes."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from expressivity.suites.brec.statistic import Outcome
from expressivity.suites.brec.trial import Trial
from gnn.training.folders.folder import write_json
from gnn.training.folders.manifest import require_same_run, run_id
from wl.errors import InputError

FORMAT_VERSION = 2
FILE = "brec.json"


def resumed(folder: Path, trial: Trial) -> tuple[Trial, dict[str, Outcome]]:
    """The trial as the folder ran it, and its outcomes by checksum. Another run is refused."""
    path = folder / FILE
    if not path.exists():
        return trial, {}
    try:
        content = json.loads(path.read_bytes())
        newer = content["format"] > FORMAT_VERSION
        whole = content.pop("seal", None) == run_id(content)
    except (ValueError, KeyError, TypeError, RecursionError):
        newer = whole = False
    if newer:
        raise InputError(f"{path} has format {content['format']}; upgrade expressivity")
    if not whole:
        raise InputError(f"{path} is damaged; restore it, or remove it to start again")
    run = {"moving_averages": True} | content["run"]  # as every model had in format 1
    trial = replace(trial, moving_averages=run["moving_averages"])
    require_same_run(folder, run, trial.identity())
    return trial, {pair: Outcome(**outcome) for pair, outcome in content["outcomes"].items()}


def store_outcomes(folder: Path, run: Mapping[str, Any], outcomes: Mapping[str, Outcome]) -> None:
    plain = {pair: asdict(outcomes[pair]) for pair in sorted(outcomes)}
    content = {"format": FORMAT_VERSION, "run": run, "outcomes": plain}
    write_json(folder / FILE, content | {"seal": run_id(content)})
