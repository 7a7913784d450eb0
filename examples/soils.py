"""From a table with non-detects to a table for a paper. The soils are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import evidstat as es

rng = np.random.default_rng(1)
rock, depth = rng.choice(["basalt", "granite", "shale"], 150), rng.uniform(5, 80, 150).round()
usual = {
    "basalt": [4, 60, 70, 8, 80],
    "granite": [5, 20, 12, 25, 55],
    "shale": [10, 40, 35, 18, 90],
}
ppm = np.array([usual[name] for name in rock]) * (depth[:, None] / 30) ** [-0.2, 0, 0.1, -0.4, 0]
ppm *= rng.lognormal(0, 0.3, ppm.shape) * rng.lognormal(0, 0.3, (150, 1))
ppm[[11, 87], 3] *= 12  # lead shot
metals = ["As", "Cu", "Ni", "Pb", "Zn"]
table = pd.DataFrame(ppm.round(1), columns=metals).assign(rock=rock, depth=depth)
table["As"] = table.As.astype(object).where(table.As >= 3, "<3")

soils = es.Composition(table[metals], zeros="em")
print(soils.summary(groups=table.rock), end="\n\n")

fit = es.lm("ilr(As, Cu, Ni, Pb, Zn) ~ rock + log(depth)", table, zeros="em")
print(fit.summary(), end="\n\n")

outliers = es.outliers(fit.residuals_)
print(outliers, end="\n\n")

rocks = es.lda("rock ~ ilr(As, Cu, Ni, Pb, Zn)", table, zeros="em")
print(rocks.summary())

Path("soils.tex").write_text(fit.summary().to_latex(), encoding="utf-8")
Path("soils.md").write_text(fit.summary().to_markdown(), encoding="utf-8")
figure = Figure(figsize=(10, 4.2), layout="constrained")
left, right = figure.subplots(1, 2)
es.pca(soils).plot(groups=table.rock, ax=left)
outliers.plot(ax=right)
figure.savefig("soils.png", dpi=90)
