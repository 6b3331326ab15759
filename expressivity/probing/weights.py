"""Weight draws that show what an architecture can do.

Default weights leave most ReLUs on one side of their kink for every input. The network is then
nearly linear, and ties graphs that other weights would split. So a draw rescales each unit to
unit variance over some probe graphs and puts its zero among the values that it takes on them.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from expressivity.probing.watching import Watch

# Values of a layer that differ by less than this share of its largest count as one value.
_RESOLUTION = 1e-9
# A unit that varies by less than this share is constant: rescaling it would amplify rounding.
_CONSTANT = 1e-6
_SAMPLED_ROWS = 512
NEARBY = 7  # the first draw that only moves the model's own weights
_LARGE_INPUT = 100  # a column beyond this is scaled down, or it would swamp the others
_KINKED = ("relu", "leaky_relu", "prelu", "elu", "selu")
_CONVOLUTIONS = (nn.Conv1d, nn.Conv2d, nn.Conv3d)
_CHANNELS_FIRST = (*_CONVOLUTIONS, nn.BatchNorm1d, nn.BatchNorm2d, nn.InstanceNorm2d, nn.GroupNorm)


def move_weights(
    module: nn.Module,
    own: Mapping[str, Tensor],
    moving: Collection[str],
    number: int,
    rng: np.random.Generator,
) -> bool:
    """Write a draw of the kind that `number` picks. Returns whether it is to be standardised.

    Most draws make the matrices afresh. Gates, radii and temperatures mean something at their
    `own` values, so these take turns: small and positive; near their own; of either sign, on
    their own scale. Every eighth draw just moves all of the model's own weights.
    The `moving` buffers, which training changes, keep their signs.
    """
    is_nearby = number % 8 == NEARBY
    # Two draws in a row take opposite signs, so that no gate stays shut by bad luck.
    coin = np.random.default_rng(number // 4)
    with torch.no_grad():
        for name, parameter in _free_parameters(module).items():
            weight, start = parameter.detach(), own.get(name, parameter).detach()
            if weight.is_complex():
                weight, start = torch.view_as_real(weight), torch.view_as_real(start)
            values = start.double().numpy()
            is_scalar = (weight.ndim < 2 or weight.numel() == 1) and not _is_bias(name)
            if is_nearby or (is_scalar and number % 4 == 1):
                scale = np.sqrt(np.square(values).mean()) if values.any() else 0.5
                values = values + scale * rng.normal(0, 0.3, weight.shape)
            elif is_scalar and number % 4 > 1:
                signs = coin.choice([-1, 1], weight.shape) * (-1) ** number
                values = signs * np.maximum(abs(values), 1) * rng.lognormal(0, 0.8, weight.shape)
            else:
                values = _random_values(name, weight.shape, rng)
            weight.copy_(torch.as_tensor(values))
        for name, buffer in module.named_buffers() if moving else ():
            if name in moving and buffer.is_floating_point() and buffer.shape == own[name].shape:
                factors = torch.as_tensor(rng.lognormal(0, 0.5, buffer.shape))
                buffer.copy_(torch.where(own[name] == 0, factors / 4, own[name] * factors))
    return not is_nearby


def standardise(module: nn.Module, run: Callable[[], object], rng: np.random.Generator) -> None:
    """Adjust each layer's weight and bias to what reaches it in one `run` of the module."""
    pending = {each for each in _free_parameters(module).values() if each.is_floating_point()}
    kinks = _Kinks(rng)

    def adjust(layer: nn.Module, inputs: Any, output: Any) -> Any:
        own = _own(layer, pending)
        if "weight" in own and _scale_large_inputs(layer, own["weight"], inputs):
            output = layer.forward(*inputs)
        adjusted = _standardise(layer, output, pending, rng)
        if "bias" in own:
            kinks.biases.append(own["bias"])
            kinks.centred = adjusted
        return adjusted

    with ExitStack() as hooks, torch.no_grad():
        for layer in hookable(module):
            if _own(layer, pending):
                hooks.enter_context(layer.register_forward_hook(adjust, prepend=True))
        with Watch(kinks.before):
            run()


def hookable(module: nn.Module) -> list[nn.Module]:
    return [layer for layer in module.modules() if not isinstance(layer, torch.jit.ScriptModule)]


class _Kinks:
    """Centres a ReLU's input where that is no layer's output, but a sum such as W h + V a + b.

    Which bias is added straight to the sum is a guess. A wrong one costs that draw its
    standardisation and nothing else, and half of the draws do not guess.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.guesses = rng.spawn(1)[0].random() < 0.5
        self.biases: list[nn.Parameter] = []  # met since the last ReLU
        self.centred: object = None  # the output of the last layer with a bias

    def before(self, name: str, args: Any, kwargs: Any) -> Any:
        is_kinked = self.guesses and args and name.rstrip("_") in _KINKED
        return (self._centre(args[0]), *args[1:]) if is_kinked else args

    def _centre(self, total: Tensor) -> Tensor:
        fitting = [bias for bias in self.biases if bias.shape == total.shape[-1:]]
        if not fitting or total.numel() == 0 or not total.isfinite().all():
            return total
        self.biases.clear()
        if total is self.centred:
            return total
        values = total.reshape(-1, total.shape[-1]).double().numpy(force=True)
        zero = torch.from_numpy(_zeros_among(values, self.rng)).to(total.dtype)
        fitting[self.rng.integers(len(fitting))].data.sub_(zero)
        return torch.sub(total, zero)


def _free_parameters(module: nn.Module) -> dict[str, nn.Parameter]:
    """Frozen parameters belong to the architecture and are kept, unless all are frozen."""
    real = {
        name: parameter
        for name, parameter in module.named_parameters()
        if (parameter.is_floating_point() or parameter.is_complex())
        and not nn.parameter.is_lazy(parameter)
        and parameter.layout is torch.strided
    }
    return {name: parameter for name, parameter in real.items() if parameter.requires_grad} or real


def _is_bias(name: str) -> bool:
    return "bias" in name.rpartition(".")[2]


def _random_values(name: str, shape: torch.Size, rng: np.random.Generator) -> NDArray[np.float64]:
    if _is_bias(name):
        return rng.normal(0, 0.5, shape)
    if len(shape) < 2:
        # An eps, a temperature, a gain: many such must be positive.
        return rng.uniform(0.2, 0.9, shape)
    fan_in = shape[-1] if len(shape) < 4 else math.prod(shape[1:])
    return rng.normal(0, max(fan_in, 1) ** -0.5, shape)


def _own(layer: nn.Module, pending: set[nn.Parameter]) -> dict[str, nn.Parameter]:
    return {
        name: parameter
        for name, parameter in layer._parameters.items()
        if name in ("weight", "bias") and parameter is not None and parameter in pending
    }


def _scale_large_inputs(layer: nn.Module, weight: Tensor, inputs: Sequence[Any]) -> bool:
    """Of a linear layer, such as counts of walks beside the labels. Returns whether any was."""
    if "Linear" not in type(layer).__name__ or len(inputs) != 1 or weight.ndim != 2:
        return False
    (x,) = inputs
    if not isinstance(x, Tensor) or x.layout is not torch.strided or not x.numel():
        return False
    largest = np.abs(x.numpy(force=True)).reshape(-1, x.shape[-1]).max(axis=0)
    if len(largest) != weight.shape[1] or not _LARGE_INPUT < largest.max() < np.inf:
        return False
    weight.data.div_(torch.from_numpy(np.maximum(largest / _LARGE_INPUT, 1)))
    return True


def _standardise(
    layer: nn.Module, output: Any, pending: set[nn.Parameter], rng: np.random.Generator
) -> Any:
    """Adjust the layer's weight and bias, on its first call; return what it would now give.

    Through `.data`, because a model may turn gradients on within its `forward`.
    """
    own = _own(layer, pending)
    if not own or not isinstance(output, Tensor) or output.ndim == 0 or output.numel() == 0:
        return output
    pending.difference_update(own.values())
    axis = 1 if isinstance(layer, _CHANNELS_FIRST) else -1
    units = output.movedim(axis, -1)
    width = units.shape[-1]
    values = units.reshape(-1, width).numpy(force=True)
    if not np.isfinite(values).all():
        return output

    weight, bias = own.get("weight"), own.get("bias")
    if bias is not None and bias.shape != (width,):
        return output
    gain, zero = np.ones(width), np.zeros(width)
    if bias is not None:
        zero = _zeros_among(values, rng)
        bias.data.sub_(torch.from_numpy(zero))
    if weight is not None and _scales_units(layer, weight, width):
        spread = values.std(axis=0)
        varies = spread > _CONSTANT * _size(values)
        if bias is None:  # nothing can take the mean away
            spread = np.sqrt(np.square(values).mean(axis=0))
        gain[varies] = 1 / spread[varies]
        weight.data.mul_(torch.from_numpy(gain).reshape(-1, *[1] * (weight.ndim - 1)))
        if bias is not None:
            bias.data.mul_(torch.from_numpy(gain))
    adjusted = (units - torch.from_numpy(zero)) * torch.from_numpy(gain)
    return adjusted.movedim(-1, axis).to(output.dtype).contiguous()


def _size(values: NDArray[np.float64]) -> float:
    # A layer whose inputs cancel holds nothing but rounding error, which must not set the scale.
    return max(float(np.abs(values).max()), 1e-3)


def _scales_units(layer: nn.Module, weight: Tensor, width: int) -> bool:
    """Whether output unit i, less its bias, is proportional to `weight[i]`."""
    # By name, because PyG's Linear and its norms do not derive from torch's.
    kinds = [kind.__name__ for kind in type(layer).__mro__]
    by_name = "Linear" in kinds or any("Norm" in kind for kind in kinds)
    return (by_name or isinstance(layer, _CONVOLUTIONS)) and weight.shape[:1] == (width,)


def _zeros_among(values: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
    """[rows, units] -> [units]: a point between two neighbouring values; 0 for a constant unit.

    Choosing by rank finds the narrow gaps that a far-away difference leaves as often as wide ones.
    """
    if len(values) > _SAMPLED_ROWS:
        values = values[rng.choice(len(values), _SAMPLED_ROWS, replace=False)]
    units = np.arange(values.shape[1])
    if len(values) < 2:
        return np.zeros(len(units))
    ordered = np.sort(values, axis=0)
    gaps = np.diff(ordered, axis=0)
    ranks = np.cumsum(gaps > _RESOLUTION * _size(values), axis=0)
    chosen = np.argmax(ranks > rng.triangular(0, 0.5, 1, len(units)) * ranks[-1], axis=0)
    zeros = ordered[chosen, units] + rng.uniform(0.25, 0.75, len(units)) * gaps[chosen, units]
    return np.where(ranks[-1] > 0, zeros, 0)
