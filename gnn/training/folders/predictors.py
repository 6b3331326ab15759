"""The file that holds all that one finished model needs in order to predict."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from gnn.learners.learner import Member, Model
from gnn.learners.record import Arrays, flattened, within
from gnn.learners.registry import LEARNERS, learner_for
from gnn.learners.workspace import Workspace
from gnn.models.calling import UsersCollate
from gnn.models.factories import Factory, is_user_model
from gnn.models.transforms import Transform
from gnn.models.user_model import UserModel
from gnn.objectives.registry import OBJECTIVES
from gnn.training.familiarity import Seen
from gnn.training.folders.behaviour import recorded, require_unchanged
from gnn.training.folders.folder import RunFolder, model_folder
from gnn.training.folders.manifest import StoredRun
from gnn.training.prediction import Predictor, workspace_for
from wl.conversion import as_graphs
from wl.errors import InputError, require_choice
from wl.features import Encoding
from wl.graphs import Graphs

_GRAPH_ARRAYS = ("node_offsets", "indptr", "indices", "node_labels")
_RESTORE = "restore it, or train again"


def _file(position: int, name: str) -> str:
    return f"{model_folder(position, name)}/predictor.npz"


def save_predictor(
    folder: RunFolder, position: int, name: str, predictor: Predictor, workspace: Workspace
) -> None:
    learner, first = learner_for(predictor.model), predictor.members[0]
    workspace = replace(workspace, codes=np.empty(0))  # so that only the scores are compared
    if (stored := folder.sound_arrays(_file(position, name))) is not None:
        require_unchanged(within("behaviour", stored), learner, first, workspace, _RESTORE)
        return
    header: dict[str, Any] = {"settings": [asdict(each.settings) for each in predictor.members]}
    if isinstance(predictor.model, UserModel):
        header["origin"] = predictor.model.code.name
        header |= {option: code.name for option, code in predictor.model.helpers.items()}
    groups = {str(number): member.weights for number, member in enumerate(predictor.members)}
    groups |= {"seen": vars(predictor.seen), "behaviour": recorded(learner, first, workspace)}
    if (graphs := predictor.training_graphs) is not None:
        groups["graphs"] = {key: getattr(graphs, key) for key in _GRAPH_ARRAYS}
        header |= {"directed": graphs.directed, "vocabulary": graphs.node_vocabulary}
    folder.write_arrays(_file(position, name), flattened(groups, header))


def load_predictor(
    run: str | os.PathLike[str],
    model: str | None = None,
    *,
    factory: str | Factory | None = None,
    transform: Transform | str | None = None,
    collate: UsersCollate | str | None = None,
) -> Predictor:
    """Open a trained model of a run folder. No code runs but that which the caller names.

    Args:
        run: The folder.
        model: The model's name in the run; it may be left out if the run has only one.
        factory: A user's own model, as a factory or `file.py:name`, unless `model` names it.
        transform: The transform that it was trained with, if any.
        collate: Likewise its collation.

    Returns:
        The predictor. Code that no longer gives the outputs that the run stored is refused.

    >>> import gnn, networkx as nx, tempfile
    >>> graphs = [make(n) for make in (nx.cycle_graph, nx.star_graph) for n in range(4, 8)]
    >>> with tempfile.TemporaryDirectory() as run:
    ...     _ = gnn.cross_validate(graphs, "wl-kernel", targets=[0] * 4 + [2] * 4, folds=4, out=run)
    ...     load_predictor(run)
    Predictor(model='wl-kernel', classes=(0, 2))
    """
    stored = StoredRun.read(Path(run))
    folder, described = stored.folder, stored.run
    names = described["models"]
    if model is None and len(names) > 1:
        raise InputError(f"the run has several models; choose one of {', '.join(names)}")
    name = names[0] if model is None else model
    require_choice("model", name, names)
    remedy = "repeat the command that trained it"
    try:
        arrays = folder.arrays(_file(names.index(name), name))
    except FileNotFoundError:
        raise InputError(f"{name} has not finished training in {folder.path}; {remedy}") from None
    except InputError as error:
        raise InputError(f"{error}; {remedy}") from error
    header = json.loads(arrays["scalars"].item())
    if factory is None and model is not None and is_user_model(model):
        factory = model
    found = _model(name, header, factory, transform=transform, collate=collate)
    classes, settings_type = tuple(described["classes"]), learner_for(found).settings_type
    predictor = Predictor(
        model=found,
        encoding=Encoding.from_dict(described["encoding"]),
        classes=classes,
        objective=OBJECTIVES[described["metric"]](described["outputs"], classes),
        unit=described["unit"],
        target_names=stored.target_names,
        members=tuple(
            Member(settings_type(**settings), within(str(number), arrays))
            for number, settings in enumerate(header["settings"])
        ),
        training_graphs=_graphs(within("graphs", arrays), header),
        read_with=stored.read_with,
        seen=Seen(**within("seen", arrays)),
        early_format=stored.is_early,
    )
    if isinstance(found, UserModel):
        _require_unedited(predictor, within("behaviour", arrays), described["grids"][name])
    return predictor


def _model(name: str, header: dict[str, Any], factory: Any, **helpers: Any) -> Model:
    built_in = name in LEARNERS and header.get("origin", name) == name
    given = {option: code for option, code in helpers.items() if code is not None}
    for option in given.keys() - header.keys():
        raise InputError(f"{name} was trained without a {option}")
    if built_in and factory is not None:
        raise InputError(f"{name} is built in, so it takes no factory")
    missing = {"factory": header.get("origin")} if factory is None and not built_in else {}
    missing |= {x: header[x] for x in helpers if x in header and x not in given}
    if missing:
        options = " ".join(f"--{key} {was or 'FILE.py:NAME'}" for key, was in missing.items())
        raise InputError(
            f"{name} needs code that runs only when you name it; if you trust it, add {options} "
            f"({' and '.join(f'{key}=' for key in missing)} in Python)"
        )
    return UserModel.of(factory or name, **given) if factory or given else name


def _require_unedited(predictor: Predictor, behaviour: Arrays, grid: dict[str, Any]) -> None:
    learner, workspace = learner_for(predictor.model), workspace_for(predictor, as_graphs([]))
    require_unchanged(behaviour, learner, predictor.members[0], workspace, _RESTORE)
    # An edit may show only on other graphs. A comment outside a class changes one checksum alone.
    if all(now != grid.get(key) for key, now in learner.fingerprint(workspace).items()):
        raise InputError(f"{predictor.model} was edited after it was trained; {_RESTORE}")


def _graphs(arrays: Arrays, header: dict[str, Any]) -> Graphs | None:
    if not arrays:
        return None
    stored = header.get("vocabulary", range(arrays["node_labels"].max() + 1))  # not in version 1
    vocabulary = tuple(tuple(label) if isinstance(label, list) else label for label in stored)
    fields: dict[str, Any] = {key: arrays[key] for key in _GRAPH_ARRAYS}
    return Graphs(**fields, directed=header["directed"], node_vocabulary=vocabulary)
