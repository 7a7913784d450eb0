"""From a composition and a covariate to the fitted curve on the simplex.

The sediments are simulated. To use Aitchison's arctic lake, give a file with sand, silt, clay and depth.
"""

import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import evidstat as es

rng = np.random.default_rng(0)
depth = rng.uniform(10, 100, 40)
amounts = [70, 25, 3] * (depth[:, None] / 10) ** [-1.1, 0.4, 1.2] * rng.lognormal(0, 0.35, (40, 3))
lake = pd.DataFrame(amounts, columns=["sand", "silt", "clay"]).assign(depth=depth)
if __name__ == "__main__" and sys.argv[1:]:
    lake = pd.read_csv(sys.argv[1])

sediment = es.Composition(lake[["sand", "silt", "clay"]])
balances = sediment.balances(("sand", ("silt", "clay")))
slope, intercept = np.polyfit(np.log(lake.depth), balances, 1)
print("Change of each balance for twice the depth:", (slope * np.log(2)).round(2))

depths = np.geomspace(lake.depth.min(), lake.depth.max(), 100)
fitted = pd.DataFrame(intercept + slope * np.log(depths)[:, None], columns=balances.columns)
curve = es.Composition.from_balances(fitted)

figure = Figure(figsize=(10, 4.2), layout="constrained")
plain, centred = figure.subplots(1, 2)
sediment.plot(color=lake.depth, line=curve, ax=plain)
sediment.plot(color=lake.depth, line=curve, center=True, ax=centred)
figure.savefig("sediments.png", dpi=90)
