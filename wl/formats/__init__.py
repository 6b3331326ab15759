"""Graph files. Every reader gives the right graphs, or names the file, the line and the cause."""

from wl.formats.options import Limits
from wl.formats.reading import read
from wl.suffixes import FORMATS

__all__ = ["FORMATS", "Limits", "read"]
