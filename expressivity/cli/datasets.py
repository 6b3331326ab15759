"""`expressivity datasets`: the names, and which are at hand."""

from expressivity.cli.inputs import DataDirOption
from expressivity.cli.output import JsonOption, print_json, print_table, say


def command(
    names: list[str] | None = None, *, data_dir: DataDirOption = None, json: JsonOption = False
) -> None:
    """List the data sets that have names, and which of them are at hand.

    Args:
        names (NAME): Download these data sets, unless they are at hand.
    """
    from wl import datasets

    located = {name: str(datasets.locate(name, data_dir)) for name in names or ()}
    entries, cache = datasets.entries(data_dir), datasets.cache_dir()
    if json:
        rows = [vars(entry) | {"path": entry.path and str(entry.path)} for entry in entries]
        print_json({"datasets": rows, "cache": str(cache), "located": located})
    elif located:
        print_table(["name", "at hand in"], located.items())
    else:
        shown = [entry for entry in entries if entry.path or entry.kind != "tu"]
        rows_shown = [(e.name, e.kind, e.path or "- (downloads on first use)") for e in shown]
        print_table(["name", "kind", "at hand in"], rows_shown)
        others = ", ".join(entry.name for entry in entries if entry not in shown)
        say(f"\nAny other TUDataset name downloads too, such as: {others}.")
        say(f"\nDownloads are kept in {cache}.")
