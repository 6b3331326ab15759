"""What runs inside a local worker.

The parent waits while a new process reads its first message. That message names only this module,
which imports nothing slow, so the workers load torch side by side and not one after another.
"""

import os
import pickle
import threading
import time
from collections.abc import Callable
from typing import Any

_workspace: object = None


def set_up(pickled_workspace: bytes, parent: int) -> None:
    global _workspace
    os.dup2(2, 1)  # what a user's model prints is no part of a command's result
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    _workspace = pickle.loads(pickled_workspace)


def call_with_workspace(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(_workspace, *arguments)


def _exit_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
