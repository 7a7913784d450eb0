"""Every number in CDA's default fit. `make ablation` measures what each stage is worth."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Recipe:
    """How the flow is sized, started, trained and judged, for n rows, d columns and N classes."""

    # Size. A table is wide past so many columns, and large from so many rows and columns.
    wide_columns: int = 4
    large_rows: int = 20_000
    large_columns: int = 10
    widths: tuple[int, int, int] = (32, 64, 128)  # narrow, wide, large
    couplings: tuple[int, int, int] = (4, 4, 8)

    # Start: LDA and then logistic regression, on plain tails and then on tamed ones.
    logistic_starts: tuple[bool, ...] = (False, True)
    tamed_tails: tuple[bool, ...] = (False, True)

    # Training.
    epochs: int = 50
    batch: int = 256  # halved when five validation copies train beside the model
    one_copy_rows: int = 2000  # past which a wide table trains one validation copy
    steps_a_column_and_class: int = 64
    step_limits: tuple[int, int] = (400, 9000)
    learning_rate: float = 0.3  # over the width
    # A lone score's flow is one spline, whose few numbers settle in a few long steps.
    one_score_steps: int = 40
    one_score_learning_rate: float = 0.06
    entropy_weight: float = 20.0  # over √d: with many columns, the likelihood is the regulariser
    noise: float = 0.4  # times n^(-1/(d+4)) for the smallest class, as a kernel's bandwidth
    # Laplace's rule: n rows cannot show that a class is rarer than 1/n anywhere. It costs a little on
    # most sets, and keeps a flow from growing wildly sure of classes that are almost separated.
    smoothing: float = 1.0

    # The gate. With plenty of rows and LDA clearly wrong, the flow may lose a little and be kept.
    flow_errors: float = 1.0  # the standard errors by which it must otherwise beat its start
    plenty: float = 100.0  # rows in every class, over d²
    clear_errors: float = 2.0  # the standard errors that make a difference clear
    allowed_loss: float = 0.02

    def size(self, rows: int, columns: int) -> int:
        """The position in `widths` and `couplings`."""
        if rows > self.large_rows and columns >= self.large_columns:
            return 2
        return int(columns > self.wide_columns)

    def copies(self, rows: int, columns: int) -> int:
        return 1 if columns > self.wide_columns and rows > self.one_copy_rows else 5

    def steps(self, rows: int, columns: int, classes: int) -> int:
        if columns == 1:
            return self.one_score_steps
        by_shape = self.steps_a_column_and_class * columns * classes
        return int(np.clip(min(self.epochs * rows / self.batch, by_shape), *self.step_limits))

    def step_size(self, columns: int, width: int) -> float:
        if columns == 1:
            return self.one_score_learning_rate
        return self.learning_rate / max(width, self.widths[0])


RECIPE = Recipe()
