"""Progress as a bar on stderr."""

import sys
from typing import Any

from evidstat.validation.progress import Progress, silent


class ProgressBar:
    """A `Progress` that draws a bar for each step, and clears it at the step's end."""

    _bar: Any

    def __call__(self, step: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if done == 0:
            tqdm.monitor_interval = 0  # its thread would rule out a fork
            self._bar = tqdm(desc=step, total=total, leave=False)
        self._bar.update(done - self._bar.n)
        if done == total:
            self._bar.close()


def as_progress(wanted: bool | Progress) -> Progress:
    """The caller's own callback; or bars, if they are wanted and stderr is a terminal."""
    if callable(wanted):
        return wanted
    return ProgressBar() if wanted and sys.stderr.isatty() else silent
