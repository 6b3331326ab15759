"""Strategies refuse a bad option when they are made, not at their first draw."""

from wl.errors import InputError


def require_at_least(least: int, **options: int) -> None:
    for name, value in options.items():
        if not isinstance(value, int) or value < least:
            raise InputError(f"{name} must be an integer of at least {least}, not {value!r}")
