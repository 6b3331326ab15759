"""From a name to a path."""

import difflib
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from wl.datasets.sources import MOLECULES, PAPER, SUITES, TU, Source, spelling_key, tu_source
from wl.errors import InputError, note
from wl.formats.options import PathLike
from wl.formats.registry import FORMAT_OF_SUFFIX

_SHELVES = ("paper", "tu", "pairs", "molecules", "nodes")  # in a data folder, by preference
_SUFFIXES = (".zip", *FORMAT_OF_SUFFIX)
_KINDS = {"paper": PAPER, "suite": SUITES, "molecules": MOLECULES, "tu": TU}
_KNOWN = {spelling_key(source.name): source for sources in _KINDS.values() for source in sources}
_BREC_PARTS = tuple(source for source in SUITES if source.name.startswith("brec/"))
_ALSO_STORED_AS = {
    "sr25": ("sr251256", "strongly-regular/sr251256"),
    "esol": ("delaney-processed",),
    "freesolv": ("SAMPL",),
}
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")


@dataclass(frozen=True)
class Entry:
    """A data set that can be asked for by name.

    Attributes:
        name: What to call it.
        kind: `paper`, `suite`, `molecules` or `tu`.
        path: Where it is on this machine, or None if it would have to be downloaded.
        url: Where it is published.
    """

    name: str
    kind: str
    path: Path | None
    url: str


def cache_dir() -> Path:
    """Where downloads are kept: `EXPRESSIVITY_CACHE`, or the system's folder for caches."""
    chosen = os.environ.get("EXPRESSIVITY_CACHE")
    return Path(chosen).expanduser() if chosen else user_cache_path("expressivity")


def entries(data_dir: PathLike | None = None) -> list[Entry]:
    """List the known data sets.

    Args:
        data_dir: As in `locate`.

    Returns:
        An entry for each, which says whether it is on this machine.
    """
    folders = _folders(data_dir)
    return [
        Entry(source.name, kind, _search(source.name, folders), source.url)
        for kind, sources in _KINDS.items()
        for source in sources
    ]


def find(name: str, data_dir: PathLike | None = None) -> Path | None:
    """`locate` a data set, but never download it.

    Args:
        name, data_dir: As in `locate`.

    Returns:
        Its file or folder, or None if it is not on this machine.

    >>> find("no-such-set") is None
    True
    """
    if name and os.path.exists(path := os.path.expanduser(name)):  # noqa: PTH110, PTH111 (never raise)
        return Path(path)
    return _search(name, _folders(data_dir))


def locate(name: PathLike, data_dir: PathLike | None = None) -> Path:
    """Find a data set, and download it if need be.

    Args:
        name: A path, which stands for itself if it exists, or the name of a data set.
        data_dir: The folder to look in before the cache, by default `EXPRESSIVITY_DATA`. Its
            `paper/`, `tu/`, `pairs/`, `molecules/` and `nodes/` are searched too.

    Returns:
        Its file or folder.
    """
    if found := find(text := os.fspath(name), data_dir):
        return found
    from wl.datasets.downloading import download

    if spelling_key(text) == "brec":
        for part in _BREC_PARTS:
            download(part, cache_dir())
        return cache_dir() / "brec"
    try:
        return download(_source(text), cache_dir())
    except InputError as error:
        if spelling_key(text) in _KNOWN or not (meant := _nearest_path(Path(text))):
            raise
        raise InputError(f"did you mean {meant!r}? If not, {error}") from None


def _nearest_path(mistyped: Path) -> str | None:
    with suppress(OSError, ValueError):
        names = [entry.name for entry in mistyped.parent.iterdir()]
        for name in difflib.get_close_matches(mistyped.name, names, n=1, cutoff=0.85):
            return str(mistyped.with_name(name))
    return None


def _source(name: str) -> Source:
    key = spelling_key(name)
    if key in _KNOWN:
        return _KNOWN[key]
    if key == "stronglyregular":
        raise InputError("strongly-regular is not in the data folder; sr25 can be downloaded")
    spellings = {key: source.name for key, source in _KNOWN.items()} | {"brec": "brec"}
    nearest = difflib.get_close_matches(key, spellings, n=1, cutoff=0.75)
    if nearest or not _PLAIN_NAME.fullmatch(name):
        hint = f"; did you mean {spellings[nearest[0]]!r}?" if nearest else ""
        raise InputError(f"there is no file or data set {name!r}{hint}")
    return tu_source(name)


def _folders(data_dir: PathLike | None) -> list[Path]:
    chosen = data_dir or os.environ.get("EXPRESSIVITY_DATA")
    if not chosen:
        return []
    root = Path(chosen).expanduser()
    if not root.is_dir():
        note(f"the data folder {root} does not exist")
        return []
    shelves = root.resolve().parent if root.resolve().name in _SHELVES else root
    return [root, *(shelves / shelf for shelf in _SHELVES)]


def _search(name: str, folders: list[Path]) -> Path | None:
    cache = cache_dir()
    # A download of BREC that stopped between two of its files is not BREC.
    if spelling_key(name) != "brec" or all(_within(cache, part.name) for part in _BREC_PARTS):
        folders = [*folders, cache]
    for folder in folders:
        for stored in (name, *_ALSO_STORED_AS.get(spelling_key(name), ())):
            if found := _within(folder, stored):
                return found
    return None


def _within(folder: Path, name: str) -> Path | None:
    """The entry of `folder` called `name`, with or without a suffix that we read."""
    first, _, rest = name.partition("/")
    if not folder.is_dir():
        return None
    spellings = [first + suffix + gz for suffix in (*_SUFFIXES, "") for gz in ("", ".gz")]
    present = {spelling_key(entry.name): entry for entry in sorted(folder.iterdir())}
    for spelling in [first] if rest else spellings:
        entry = present.get(spelling_key(spelling))
        if entry and rest:
            return _within(entry, rest)
        if entry and (entry.is_file() or (entry.is_dir() and any(entry.iterdir()))):
            return entry
    return None
