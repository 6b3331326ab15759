"""Data sets by name: in the user's data folder, else in the cache, else downloaded."""

from wl.datasets.finding import Entry, cache_dir, entries, find, locate

__all__ = ["Entry", "cache_dir", "entries", "find", "locate"]
