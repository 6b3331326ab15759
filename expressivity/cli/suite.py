"""`expressivity suite`: score a test or a model on pairs of graphs."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from expressivity.cli.inputs import Reader
from expressivity.cli.models import (
    CollateOption,
    EdgeFeaturesOption,
    ExampleOption,
    TransformOption,
)
from expressivity.cli.output import (
    JsonOption,
    check_output,
    print_json,
    progress_bar,
    resumable,
    say,
)
from expressivity.typesetting import typesetter
from wl.errors import InputError, require_choice
from wl.files import write_file

_DRAWS = 4


@dataclass(frozen=True, kw_only=True)
class Shared:
    """The options of both protocols.

    Args:
        rounds (R): Run the test for R rounds and not until it is stable, or build a built-in model
            R layers deep and not 4.
        all_pairs: Pair every two graphs of a file, or else graphs 0 and 1, 2 and 3, and so on. The
            first is the default for CSL, graph8c and the strongly regular families.
        in_features (N): Build the model for N input features. By default there is room for the
            suite's labels.
        seed (S): This seed decides the model's weights.
    """

    rounds: int | None = None
    all_pairs: Annotated[bool | None, typer.Option("--all-pairs/--consecutive")] = None
    in_features: int | None = None
    example: ExampleOption = None
    transform: TransformOption = None
    collate: CollateOption = None
    edge_features: EdgeFeaturesOption = None
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class Brec:
    """The options of `--protocol brec`.

    Args:
        epochs (N): Under brec, train for at most N epochs on each pair. The default is 20.
        batch_size (N): Under brec, put N graphs in each batch. The default is 16.
        learning_rate (X): Under brec, start Adam at this rate. The default is 0.0001.
        device (D): Under brec, train on this torch device, such as cuda. The default is cpu.
        jobs (N): Under brec, use N worker processes; -1 is one for each core. The default is 1.
        out (DIR): Under brec, keep each pair's outcome here, so that the same command resumes.
        table (FILE): Under brec, also write the table as Markdown (.md) or LaTeX (.tex).
    """

    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    device: str | None = None
    jobs: int | None = None
    out: Path | None = None
    table: Path | None = None


def command(
    suite: str,
    *,
    test: str | None = None,
    readout: str = "sum",
    model: str | None = None,
    draws: int = _DRAWS,
    given_weights: bool = False,
    shared: Shared,
    protocol: str = "untrained",
    brec: Brec,
    json: JsonOption = False,
    reader: Reader,
) -> None:
    """Score a test or a model on a suite of graph pairs.

    Args:
        suite (SUITE): The pairs are those of a file, a folder of files, or a named suite: BREC,
            EXP, CSL, graph8c, strongly-regular or sr25.
        test (T): Score this exact test, such as 1-wl or 2-fwl; `compare --help` lists them.
        readout (P): The test pools its colours by sum, mean or max.
        model (MODEL): Score this model in place of a test: a built-in name, or file.py:factory.
        draws (N): Try N sets of random weights on each pair that is still tied.
        given_weights: Keep the weights that the factory gives the model, and draw no others.
        protocol (P): With untrained, the model has random weights. With brec, a fresh model is
            trained on each pair and its outputs are tested, as BREC's authors do.
    """
    require_choice("protocol", protocol, ("untrained", "brec"))
    load = partial(reader.load, refining=True)
    options: dict[str, Any] = {**vars(shared), "data_dir": reader.data_dir, "load": load}
    training = {name: value for name, value in vars(brec).items() if value is not None}
    asked = {"suite": suite, "test": test, "model": model}
    if protocol == "brec":
        if model is None or (test, readout, draws, given_weights) != (None, "sum", _DRAWS, False):
            raise InputError(
                "--protocol brec trains a fresh --model on each pair, "
                "and takes no --test, --readout, --draws or --given-weights"
            )
        if table := training.pop("table", None):
            typesetter(table)
            check_output(table, reader.files(suite, shared.example), made=brec.out)
        from expressivity.suites.brec import score_brec

        with resumable(brec.out), progress_bar("training") as progress:
            trained = score_brec(suite, model, progress=progress, **options, **training)
        if json:
            print_json(asked | {"protocol": protocol} | trained.as_dict())
        else:
            say(str(trained))
        if table:
            write_file(table, typesetter(table)(*trained.table()))
        return
    for name in training:
        raise InputError(f"--{name.replace('_', '-')} goes with --protocol brec")
    from expressivity.suites import score_suite

    options |= {"readout": readout, "draws": draws, "given_weights": given_weights}
    with progress_bar("scoring") as progress:
        score = score_suite(suite, test=test, model=model, progress=progress, **options)
    if json:
        print_json(asked | asdict(score))
        return
    say(str(score))
    if model is not None and not given_weights:
        say("\nThe model is untrained. A split is shown by a weight draw; a tie is only evidence.")
