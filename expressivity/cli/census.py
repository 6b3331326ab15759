"""`expressivity census`: the classes and tied pairs of a file of graphs."""

import sys
from dataclasses import asdict
from typing import Any

from expressivity.cli.inputs import Reader, is_typed
from expressivity.cli.output import JsonOption, print_json, progress_bar, say
from wl.errors import InputError


def command(
    file: str,
    *,
    test: str = "1-wl",
    rounds: int | None = None,
    readout: str = "sum",
    groups: int = 5,
    threads: int | None = None,
    json: JsonOption = False,
    reader: Reader,
) -> None:
    """Count the classes and tied pairs in a file of graphs.

    Args:
        file (FILE): The graphs are in this file or named data set. With -, they are read as graph6
            or sparse6 from standard input.
        test (T): Run this exact test, such as 1-wl or 2-fwl; `compare --help` lists them.
        rounds (R): Stop after R rounds. By default the test runs until its colours are stable.
        readout (P): Compare the graphs' colours as counts (sum), shares (mean) or sets (max).
        groups (N): List the first N groups of tied graphs.
        threads (N): Work through graph6 and sparse6 on N threads. The default is up to 4.
    """
    from expressivity.censuses import census

    with progress_bar("counting") as progress:
        report = census(
            _source(file, reader),
            test,
            rounds,
            readout,
            groups=groups,
            node_attr=reader.node_attr,
            edge_attr=reader.edge_attr,
            format=reader.format,
            limits=reader.limits,
            threads=threads,
            progress=progress,
        )
    if json:
        print_json(asdict(report))
    else:
        say(str(report))


def _source(file: str, reader: Reader) -> Any:
    from expressivity.censuses.counting import STREAMED, is_streamed
    from expressivity.suites.parts import generated
    from wl.datasets import locate

    if file == "-":
        if reader.format not in (None, *STREAMED):
            raise InputError(f"standard input is read as graph6 or sparse6, not {reader.format}")
        return sys.stdin
    if is_typed(file):
        return reader.load(file)
    if graphs := generated(file):
        return graphs
    path = locate(file, reader.data_dir)
    if reader.encoding is None and is_streamed(path, reader.format):
        return path
    return reader.load(path, refining=True)
