"""How long work tells its caller what it is doing."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

Update = Callable[[int, int | None], None]
"""Takes the amount done and the total, where that is known."""

FileProgress = Callable[[str, int, int | None], None]
"""Called with a file's name, the bytes of it so far, and its size if known."""


class Progress(Protocol):
    def task(self, description: str) -> AbstractContextManager[Update]: ...

    def say(self, message: str) -> None: ...
