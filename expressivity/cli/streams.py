"""Standard output and error that cannot stop a command: its files are written all the same."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, Literal, TextIO

from wl.files import WriteError

_READER_HAS_GONE = (errno.EPIPE, errno.EINVAL)  # Windows gives the second


class _Forgiving:
    """A text stream that remembers its first failure, and discards all that follows."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        encoding = self._stream.encoding or "utf-8"
        with self._forgiving():
            self._stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        return len(text)

    def flush(self) -> None:
        with self._forgiving():
            self._stream.flush()

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error
            # Python flushes once more as it exits, and a failure then would change the status.
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def forgiving(name: Literal["stdout", "stderr"]) -> Iterator[None]:
    """Notes are not worth a command's work, and the reader of its output may stop, as `head` does.

    Any other failure of the output is raised once the block has ended.
    """
    with Path(os.devnull).open("w") as nowhere:
        stream: Any = _Forgiving(getattr(sys, name) or nowhere)
        with (redirect_stdout if name == "stdout" else redirect_stderr)(stream):
            try:
                yield
            finally:
                stream.flush()
    if name == "stdout" and stream.failure and stream.failure.errno not in _READER_HAS_GONE:
        raise WriteError(f"cannot write standard output: {stream.failure.strerror}")
