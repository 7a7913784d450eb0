"""The seconds that each analysis of docs/compositions.md takes on a million simulated rows of ten parts."""

import numpy as np
import pandas as pd

import evidstat as es
from measure import timed

ROWS, PARTS = 1_000_000, [f"p{k}" for k in range(10)]


def main():
    rng = np.random.default_rng(0)
    parts = pd.DataFrame(rng.lognormal(size=(ROWS, len(PARTS))), columns=PARTS)
    table = parts.assign(x=rng.normal(size=ROWS), group=rng.choice(list("abc"), ROWS))
    censored = parts.mask((parts < 0.2) & (np.arange(len(PARTS)) < 3), 0)
    ilr = f"ilr({', '.join(PARTS)})"
    for name, analysis in {
        "lm": lambda: es.lm(f"{ilr} ~ x + group", table),
        "pca": lambda: es.pca(parts),
        "outliers": lambda: es.outliers(parts),
        "em": lambda: es.Composition(censored, detection_limit=0.2, zeros="em"),
        "lda": lambda: es.lda(f"group ~ {ilr}", table),
    }.items():
        print(
            f"{name}, with its summary: {timed(lambda run=analysis: str(run().summary()))[0]:.1f} s"
        )


if __name__ == "__main__":
    main()
