"""From a composition and a covariate to the fitted curve on the simplex.

The sediments are simulated. To use Aitchison's arctic lake, give a file with sand, silt, clay and depth.
"""

import sys

import numpy as np
import pandas as pd

import evidstat as es

rng = np.random.default_rng(0)
depth = rng.uniform(10, 100, 40)
amounts = [70, 25, 3] * (depth[:, None] / 10) ** [-1.1, 0.4, 1.2] * rng.lognormal(0, 0.35, (40, 3))
lake = pd.DataFrame(amounts, columns=["sand", "silt", "clay"]).assign(depth=depth)
if __name__ == "__main__" and sys.argv[1:]:
    lake = pd.read_csv(sys.argv[1])

fit = es.lm("ilr(sand, silt, clay) ~ log2(depth)", lake)
print("Twice the depth perturbs the sediment by", fit.coef_[1])
print(fit.predict({"depth": [10, 100]}))
fit.plot().savefig("sediments.png", dpi=90)
