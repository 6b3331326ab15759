"""Check that our float64 build follows its weights as the user's own module does."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from expressivity.probing.checks.soundness import differ
from expressivity.probing.domain import Domain
from expressivity.probing.harness import Harness
from expressivity.probing.isolation import random_state_kept
from expressivity.probing.loading.copying import memory, tensors_of
from expressivity.probing.subject import OWN, REFRESHES, Subject
from expressivity.probing.watching import Watch
from expressivity.probing.weights import NEARBY, move_weights
from wl.errors import InputError

_WIDE_TOLERANCE = 1e-7  # of the outputs' size
_ROUNDINGS = 1000  # the same in the model's own dtype, in its rounding errors


def check_fidelity(subject: Subject[Domain]) -> None:
    """Find what the model needs after a change of weights. Raise InputError if nothing helps."""
    _refuse_ties_to_the_original(subject)
    values = subject.own
    if not subject.given_weights:
        subject.moving = _moving_buffers(subject)
        rng = np.random.default_rng(subject.seed)
        move_weights(subject.network, values, subject.moving, NEARBY, rng)
        narrow, moved = subject.builder.dtype, subject.network.values()
        values = {k: v.to(narrow).to(v) if v.is_floating_point() else v for k, v in moved.items()}
    expected = _fresh_output(subject, subject.builder.build(), values)
    if not subject.given_weights:
        _find_refresh(subject, values, expected)
    subject.numbered_draw = None
    subject.draw_numbered(OWN)
    as_it_is = _agrees(subject, None, values, expected)
    subject.dtype_matters = as_it_is is False
    if not (as_it_is or _agrees(subject, torch.float64, values, expected)):
        raise InputError(
            "our float64 build of the model does not follow its weights as the model itself does, "
            "so a verdict would be about another model. Look for a weight that is read through "
            "NumPy, a global variable or a compiled extension"
        )


def _find_refresh(subject: Subject[Domain], values: dict[str, Tensor], expected: Tensor) -> None:
    """The cheapest after which the model reads nothing that it kept, and is as a new build."""
    for subject.refreshes in REFRESHES:
        with random_state_kept():
            subject.take(values)
        is_as_new = not differ(expected, subject.call(subject.one_call))
        # Equal outputs are not enough, as a stale value may lie behind a gate that is shut.
        if subject.refreshes == "build" or (is_as_new and not _reads_what_it_kept(subject)):
            return


def _reads_what_it_kept(subject: Subject[Domain]) -> bool:
    """Whether a tensor that one call left behind outlives a refresh, and the next call reads it."""
    build, (batch, at) = subject.builder.build(), subject.inputs(subject.background)
    held = tensors_of(build.caller.module)
    with torch.no_grad():
        build(batch.clone(), at)
        kept = tensors_of(build.caller.module)
        build.refresh(None if subject.refreshes == "modes" else batch, at)
        read = _memory_read(lambda: build(batch.clone(), at))
    own = {None, *map(memory, [*held, *build.tensors().values()])}
    return not read.isdisjoint(set(map(memory, kept)) - own)


def _fresh_output(subject: Subject[Domain], build: Harness, values: dict[str, Tensor]) -> Tensor:
    """As after training: the weights have moved, and then the model is first evaluated."""
    with random_state_kept():
        subject.fill(build, values)
        if not subject.given_weights:
            build.refresh(*subject.inputs(subject.background))
        return subject.call(subject.one_call, build)


def _agrees(
    subject: Subject[Domain], dtype: torch.dtype | None, values: dict[str, Tensor], ours: Tensor
) -> bool | None:
    """In its own dtype, or else with each tensor widened as it is used. None if it raises."""
    with suppress(InputError):
        theirs = _fresh_output(subject, subject.builder.untouched(dtype), values)
        share = _WIDE_TOLERANCE if dtype else _ROUNDINGS * torch.finfo(subject.builder.dtype).eps
        ours, theirs = ours.nan_to_num(0, 0, 0), theirs.nan_to_num(0, 0, 0)
        gaps = (ours - theirs).abs().amax(dim=1)
        # In a narrow dtype, a hard choice may go the other way on a few graphs.
        return bool(gaps.quantile(1 if dtype else 0.9) <= min(share, 0.1) * ours.abs().max())
    return None


def _moving_buffers(subject: Subject[Domain]) -> tuple[str, ...]:
    """Those that a call in training mode changes."""
    if next(subject.network.buffers(), None) is None:
        return ()
    build = subject.builder.build()
    with suppress(InputError):
        subject.call(subject.one_call, build.train())
    own = subject.own
    return tuple(
        name
        for name, buffer in build.named_buffers()
        if name in own and not buffer.is_sparse and not torch.equal(buffer, own[name])
    )


def _memory_read(run: Callable[[], object]) -> set[int | None]:
    read = set[int | None]()

    def note(name: str, args: Any, kwargs: Any) -> None:
        read.update(memory(x) for x in tree_leaves([args, kwargs]) if isinstance(x, Tensor))

    with Watch(note):
        run()
    return read


def _refuse_ties_to_the_original(subject: Subject[Domain]) -> None:
    source = subject.builder.source
    if source.is_copied and not subject.given_weights:
        read = _memory_read(lambda: subject.call(subject.background))
        for name, weight in source.first.named_parameters():
            if (address := memory(weight)) is not None and address in read:
                raise InputError(
                    f"a copy of the module still reads the original's `{name}`, as through a "
                    "global variable; give a factory that builds the model anew"
                )
