"""Which engine a model may use."""

import torch
from torch import nn

from gnn.engines.autograd import ColourEngine, NodeEngine, PreparedEngine
from gnn.engines.colours import share_saved
from gnn.engines.compiled.engine import CompiledEngine
from gnn.engines.compiled.losses import LOSSES
from gnn.models import MODELS, GraphNetwork
from gnn.models.prepared import PreparedNetwork
from gnn.objectives.classes import Accuracy
from gnn.objectives.objective import Objective
from wl.errors import InputError, require_choice
from wl.inputs import EncodedGraphs

Engine = NodeEngine | CompiledEngine

_CLASSES = Accuracy()
# A row for a colour costs more than one for a node, since BatchNorm has to weight it.
_LEAST_SAVING = 2 / 3
ENGINES = ("auto", "compiled", "torch", "per-node")
COMPILED_MODELS = (
    "gin-0",
    "gin-eps",
    "gine",
    "sum-1-layer",
    "mean-mlp",
    "mean-1-layer",
    "max-mlp",
    "max-1-layer",
    "gcn",
    "no-edges",
)


def make_engine(
    module: nn.Module,
    encoded: EncodedGraphs,
    engine: str = "auto",
    device: str = "cpu",
    objective: Objective = _CLASSES,
) -> Engine:
    """The fastest valid engine of the kind asked for.

    A module that is not built in is called with the fields of a `GraphBatch` as keywords.
    """
    require_choice("engine", engine, ENGINES)
    place = usable_device(device)
    obstacle = _obstacle_to_compiling(module, encoded, place, objective)
    if engine == "compiled" and obstacle:
        raise InputError(f"the compiled engine {obstacle}; use the engine 'auto'")
    if isinstance(module, PreparedNetwork):
        return PreparedEngine(module, encoded, objective, place)
    if isinstance(module, GraphNetwork) and MODELS[module.name].per_colour and engine != "per-node":
        if not obstacle and engine != "torch":
            return CompiledEngine(module, encoded, objective.loss_name)
        if engine == "torch" or share_saved(encoded, module) >= _LEAST_SAVING:
            return ColourEngine(module, encoded, objective, place)
    return NodeEngine(module, encoded, objective, place)


def _obstacle_to_compiling(
    module: nn.Module, encoded: EncodedGraphs, device: torch.device, objective: Objective
) -> str | None:
    if not isinstance(module, GraphNetwork) or module.name not in COMPILED_MODELS:
        return f"trains only {', '.join(COMPILED_MODELS)}"
    if device.type != "cpu":
        return "runs only on the CPU"
    if objective.loss_name not in LOSSES:
        return f"has no {objective.loss_name} loss"
    if encoded.nodes.real or (module.edge_features and encoded.arcs and encoded.arcs.real):
        return "needs one-hot features, not attributes"
    if module.readout == "max":
        return "has only the sum and mean readouts"
    if module.rounds == 0:
        return "needs at least one round"
    return None


def usable_device(name: str) -> torch.device:
    try:
        probe = torch.ones(1, device=name)
        probe.item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0].partition(". ")[0]  # torch goes on for a page
        raise InputError(f"cannot use device {name!r}: {cause}") from error
    return probe.device
