"""Repeat the draw until a coincidence is out of the question, and say what was shown."""

import copy
import math
import re
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import _pop_mode_temporarily
from torch.utils._python_dispatch import _disable_current_modes

from expressivity.probing.checks.diagnosis import functions_called
from expressivity.probing.domain import Domain
from expressivity.probing.examples import Examples
from expressivity.probing.harness import Harness, SeededCollator
from expressivity.probing.loading.copying import tensors_of
from expressivity.probing.subject import Subject
from expressivity.proving.accounts import Accounts
from expressivity.proving.evaluation import in_field
from expressivity.proving.field import PRIMES, Elements, Field
from expressivity.proving.holdings import holdings
from expressivity.proving.inventory import Inventory
from expressivity.proving.ledger import Ledger, Obstacle
from gnn.data.batch import GraphBatch

NEGLIGIBLE = 1e-12
_NAMES_SHOWN = 4
_DIFFERENT = (
    "the two outputs are different expressions, which other weights or other activation "
    "functions may tell apart"
)
# Calls that hand work to another thread or process, where torch does not show its operations.
_HANDS_OVER = re.compile(
    r"start_new_thread|start_joinable_thread|fork|threading\.(start|wait|join|notify)|queue\..*"
    r"|(concurrent|multiprocessing|subprocess)\..*|SimpleQueue\..*|_?disable_current_modes"
)


@dataclass(frozen=True)
class Proof:
    """The outcome of an attempt to prove a tie. Print it to read it.

    Attributes:
        proved: Whether the tie holds for all weights.
        chance: If it does, a bound on the chance that the proof is wrong: 1e-12 or less.
        guard: If it does, the largest constant in a divisor that counted as zero.
        obstacle: If it was not proved, why.
        constants: The names of the model's tensors that the proof took to be fixed.
    """

    proved: bool
    chance: float | None = None
    guard: float | None = None
    obstacle: str | None = None
    constants: tuple[str, ...] = ()

    @property
    def raises_doubt(self) -> bool:
        """Whether the attempt ran to its end, and found no reason for the tie."""
        return self.obstacle == _DIFFERENT

    def __str__(self) -> str:
        if self.chance is None:
            return f"The tie is evidence. It is not proved for all weights: {self.obstacle}."
        text = f"The tie is proved for all weights, with a chance of error below {self.chance:.0e}."
        if self.constants:
            names = list(dict.fromkeys(re.sub(r"\b\d+\b", "*", name) for name in self.constants))
            shown = ", ".join(f"`{name}`" for name in names[:_NAMES_SHOWN])
            more = f" and {len(names) - _NAMES_SHOWN} more" * (len(names) > _NAMES_SHOWN)
            text += f" It takes as fixed what the model's code leaves alone: {shown}{more}."
        if self.guard:
            text += f" The proof counts the {self.guard:g} that is added to a divisor as zero."
        return text


class Prover:
    """Tries to show that a model ties pairs whatever its weights. Use it inside `isolated`."""

    def __init__(self, subject: Subject[Domain]) -> None:
        self.subject = subject
        self._proofs: dict[object, Proof] = {}
        self._kept: tuple[Harness, Accounts, list[Tensor]] | None = None

    @classmethod
    def of(cls, subject: Subject[Domain]) -> "Prover":
        """The subject's own, which proves no pair twice."""
        prover: Prover = subject.memo.setdefault(cls, cls(subject))
        return prover

    def prove(self, pair: Examples) -> Proof:
        """Each of the two examples is given alone, to a build of the model that is ours alone."""
        if (key := tuple(pair.keys)) not in self._proofs:
            self._proofs[key] = self._attempt(pair)
        return self._proofs[key]

    def _attempt(self, pair: Examples) -> Proof:
        rng = np.random.default_rng(self.subject.seed)
        chance, guard = 1.0, 0.0
        constants: dict[str, None] = {}
        try:
            self._refuse_other_threads(pair)
            for prime in PRIMES:
                ledger = Ledger(Field(prime, rng))
                constants |= self._require_tie(pair, ledger, rng)
                chance, guard = chance * ledger.chance, max(guard, ledger.guard)
                if chance < NEGLIGIBLE:
                    chance = 10.0 ** math.ceil(math.log10(chance))
                    return Proof(True, chance, guard or None, constants=tuple(constants))
            raise Obstacle("its expressions are too large to rule out a coincidence")
        except Obstacle as obstacle:
            return Proof(False, obstacle=str(obstacle))
        except Exception as error:
            cause = error.__cause__ or error
            return Proof(False, obstacle=f"run on one graph in the field, it raised {cause!r}")

    def _refuse_other_threads(self, pair: Examples) -> None:
        for one in pair:
            self.subject.call(one)  # after which its transform is remembered
            if any(map(_HANDS_OVER.fullmatch, functions_called(self.subject, one))):
                raise Obstacle("the model hands work to another thread or process")

    def _require_tie(
        self, pair: Examples, ledger: Ledger, rng: np.random.Generator
    ) -> dict[str, None]:
        """Returns the constants that were read."""
        seed, constants = int(rng.integers(2**63)), dict[str, None]()
        first, second = (self._output(one, ledger, seed, constants) for one in pair)
        if not np.array_equal(first, second):
            raise Obstacle(_DIFFERENT)
        if self._inventory.leaks:
            raise Obstacle(
                "on some calls it makes a Python value of its weights, and may keep that"
            )
        return constants

    def _output(
        self, one: Examples, ledger: Ledger, seed: int, constants: dict[str, None]
    ) -> Elements:
        """Under the weights of this seed, with nothing kept from the other example."""
        network, accounts, weights = build = self._kept or self._build()
        self._kept, accounts.constants = None, constants
        inputs, rng = self.subject.inputs(one), np.random.default_rng(seed)
        accounts.admit(tensors_of(inputs))
        with torch.no_grad():
            for weight in weights:
                ledger.randomise(weight, rng)
            with in_field(ledger, accounts):
                network.refresh()  # whatever it computes of its weights, it computes in the field
            before = _bits(network)
            with in_field(ledger, accounts):
                output = network(*inputs)
        if (after := _bits(network)).keys() != before.keys():
            raise Obstacle("the model makes new parameters for these graphs")
        if after != before:
            raise Obstacle("the model writes to its parameters when it is called")
        if self.subject.refreshes == "modes":
            self._kept = build
        return ledger.read(output).elements

    @cached_property
    def _inventory(self) -> Inventory:
        return Inventory.of(self.subject)

    def _build(self) -> tuple[Harness, Accounts, list[Tensor]]:
        """A build that has not run, if it can do without; its accounts; and its weights."""
        subject, inventory, accounts = self.subject, self._inventory, Accounts()
        network = subject.builder.build(_Inputs(subject, accounts))
        held = built = holdings(network)
        if network.tensors().keys() != subject.own.keys():  # some are made by the first call
            subject.call(subject.background, network)
            held = holdings(network)
            for path, value in held.items():
                if isinstance(value, bool | float | np.ndarray) and value is not built.get(path):
                    raise Obstacle(f"its first call sets `{path}`, perhaps from its weights")
        parameters, buffers = set(network.parameters()), set(network.buffers())
        weights: list[Tensor] = []
        barred: list[tuple[Tensor, str | Obstacle]] = []
        for path, tensor in held.items():
            if not isinstance(tensor, Tensor) or nn.parameter.is_lazy(tensor):
                continue
            changes = path in inventory.changing or inventory.counts_steps
            if tensor in parameters or (changes and tensor in buffers):
                if _fits_the_field(tensor):
                    weights.append(tensor)
                    continue
                why = f"the weight `{path}` is not a plain tensor of real numbers"
            elif isinstance(tensor, nn.Parameter) or (tensor.requires_grad and tensor.is_leaf):
                why = f"the model uses `{path}`, which is not among its `parameters()`"
            elif changes or tensor.requires_grad or path not in built:
                why = f"`{path}` may change with the weights, and is no parameter or buffer"
            else:
                accounts.enter(tensor, path)
                continue
            barred.append((tensor, Obstacle(why)))
        for tensor, entry in (*barred, *((weight, "") for weight in weights)):
            accounts.enter(tensor, entry)
        callers = (x for x in network.modules() if hasattr(x, "alphabet"))
        accounts.admit(tensors_of([each.alphabet for each in callers]))
        return network, accounts, weights


def _bits(network: Harness) -> dict[Tensor, bytes | None]:
    parameters = network.parameters()
    return {x: x.numpy(force=True).tobytes() if _fits_the_field(x) else None for x in parameters}


def _fits_the_field(weight: Tensor) -> bool:
    plain = type(weight) in (Tensor, nn.Parameter) and weight.layout is torch.strided
    return plain and weight.dtype == torch.float64


class _Inputs(SeededCollator):
    """What the transform makes of a graph is input too."""

    def __init__(self, subject: Subject[Domain], accounts: Accounts) -> None:
        usual = subject.network.collator
        super().__init__(usual.transform, usual.seed, copy.copy(usual.precision))
        # A cast to less than the model's own dtype is meant to round, and is no exact step.
        self.precision.narrow = (torch.float32, *{subject.builder.dtype} - {torch.float64})
        self.accounts = accounts

    def _remembered(self, make: Callable[[GraphBatch], Any], batch: GraphBatch) -> Any:
        # Out of the proof's sight, if that is looking: not on a first call, or within this one.
        is_watched = torch._C._len_torch_function_stack()
        with _disable_current_modes(), _pop_mode_temporarily() if is_watched else nullcontext():
            data = super()._remembered(make, batch)
        with torch._C.DisableTorchFunction():
            self.accounts.admit(tensors_of(data))
        return data
