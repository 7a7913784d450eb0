"""How far a long step has got, told to whoever wants to show it."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
# It is called with the name of a step, the items that are done, and their total.
Progress = Callable[[str, int, int], object]


def silent(step: str, done: int, total: int) -> None:
    """The progress that nobody is shown."""


def tracked(items: Iterable[Item], total: int, step: str, progress: Progress) -> Iterator[Item]:
    """The items. Progress hears of none done at the start, and of all done at the end."""
    done = 0
    progress(step, done, total)
    for done, item in enumerate(items, start=1):
        yield item
        progress(step, done, total)
    if done < total:
        progress(step, total, total)
