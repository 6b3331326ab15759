"""`expressivity inspect`: what a data set holds, and what accuracy or error it allows."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from expressivity.cli.inputs import DataArgument, TargetReader
from expressivity.cli.models import Calling
from expressivity.cli.output import JsonOption, print_json, progress_bar, say
from expressivity.cli.plotting import check_plot_file, write_plot

if TYPE_CHECKING:
    from wl.graphs import Graphs


def command(
    data: DataArgument,
    *,
    features: str | None = None,
    rounds: int = 4,
    folds: int = 10,
    seed: int = 0,
    metric: str | None = None,
    node_target: str | None = None,
    unit: str | None = None,
    links: Path | None = None,
    time_limit: float = 30.0,
    model: str | None = None,
    given_weights: bool = False,
    edge_features: int | None = None,
    calling: Calling,
    plot: Path | None = None,
    json: JsonOption = False,
    reader: TargetReader,
) -> None:
    """Describe a data set, its accuracy ceilings or error floors, and what power it needs.

    Args:
        features (F): Start each node from its label, degree, a constant or its attributes. The
            default is that of `train`.
        rounds (R): Give bounds for up to R rounds, at most 64. A built-in --model is this deep.
        folds (K): Count the ties that cross K folds, made as by `train --protocol paper`.
        seed (S): This seed decides the folds, and the weights that are drawn for a --model.
        metric (M): With rmse or mae, take whole-number targets as amounts and not as classes.
        node_target (COLUMN): Bound the prediction of this column of the node table, for each node.
        unit (U): The examples are each graph (the default), node or link. With link they are all
            pairs of nodes within a graph, and the task is to find the edges.
        links (FILE): Bound link prediction on the pairs in this table. Its columns are source,
            target and class, which is 1 for a link and 0 for none.
        time_limit (SECONDS): Spend this long on isomorphism checks, and as long again on the tests
            above 1-WL.
        model (MODEL): Report instead what this model loses on the data. It is a built-in name,
            file.py:factory or a run folder.
        given_weights: Judge the weights that the factory gives the model, and not its architecture.
        edge_features (0): With 0, give the model none of the data's edge features.
        plot (FILE): Also draw the bounds, or what the model loses, as .png, .svg or .pdf.
    """
    check_plot_file(plot, inputs=reader.files(data, links))
    from expressivity.inspection import inspect
    from wl.formats.files import single_file
    from wl.formats.options import Options

    def load(source: str, set_aside: list[str], **read_with: Any) -> "Graphs":
        return reader.as_in_run(read_with).load(source, set_aside=set_aside)

    reading = Options(encoding=reader.encoding, limits=reader.limits)
    with progress_bar("inspecting" if model is None else f"running {model}") as progress:
        report = inspect(
            data,
            features=features,
            rounds=rounds,
            folds=folds,
            seed=seed,
            time_limit=time_limit,
            metric=metric,
            node_target=node_target,
            unit=unit,
            links=links and single_file(links, reading),
            model=model,
            given_weights=given_weights,
            edge_features=edge_features,
            load=load,
            progress=progress,
            **vars(calling),
        )
    if json:
        print_json(report.as_dict())
    else:
        say(str(report))
    if plot:
        from expressivity.plot.losing import losses
        from expressivity.plot.molecules import overview

        write_plot((losses if report.model else overview)(report), plot)
