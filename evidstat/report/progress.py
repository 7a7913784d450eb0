"""A progress bar on stderr."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class ProgressBar:
    """Passes items through, and counts them on a bar if that is `wanted` and stderr is a terminal."""

    wanted: bool

    def __call__(self, items: Iterable[Item], total: int, caption: str) -> Iterable[Item]:
        if not (self.wanted and sys.stderr.isatty()):
            return items
        from tqdm import tqdm

        return tqdm(items, caption, total, leave=False)
