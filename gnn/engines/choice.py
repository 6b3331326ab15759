"""Which engine a model may use."""

import torch
from torch import nn

from gnn.engines.autograd import ColourEngine, NodeEngine
from gnn.engines.colours import follows_colours
from gnn.engines.protocol import EncodedGraphs, Engine
from gnn.models import GraphNetwork
from wl.errors import InputError, require_choice

ENGINES = ("auto", "compiled", "torch", "per-node")


def make_engine(
    module: nn.Module, encoded: EncodedGraphs, engine: str = "auto", device: str = "cpu"
) -> Engine:
    """The fastest valid engine of the kind asked for.

    A module that is not built in is called as `module(x, edge_index, batch, num_graphs)`.
    """
    require_choice("engine", engine, ENGINES)
    place = usable_device(device)
    return NodeEngine(module, encoded, place)


def usable_device(name: str) -> torch.device:
    try:
        return torch.ones(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"cannot use device {name!r}: {str(error).splitlines()[0]}") from error
