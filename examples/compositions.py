"""From a table with zeros to balances, pictures and a fit. The sediments are simulated."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.pipeline import make_pipeline

import evidstat as es

rng = np.random.default_rng(0)
site = pd.Series(np.repeat(["beach", "lagoon", "river"], 60))
typical = pd.DataFrame(
    [[70, 8, 1.5, 12, 1], [25, 30, 20, 8, 6], [45, 22, 7, 3, 3]],
    index=["beach", "lagoon", "river"],
    columns=["sand", "silt", "clay", "shell", "peat"],
)
amounts = typical.loc[site].reset_index(drop=True) * rng.lognormal(0, 0.55, (180, 5))
percent = 100 * amounts.div(amounts.sum(axis=1), axis=0)
table = percent.where(percent >= 0.5, 0).round(1)  # under 0.5%, nothing is detected

sediment = es.Composition(table, detection_limit=0.5)
texture = sediment.subcomposition(["sand", "silt", "clay"])
print(sediment.summary(), end="\n\n")
print(texture.balances(("sand", ("silt", "clay"))).head(3), end="\n\n")

step = es.ILR("principal", detection_limit=0.5).set_output(transform="pandas")
model = make_pipeline(step, es.LDA()).fit(table[::2], site[::2])
balances, fit = step.transform(table[1::2]), model[-1]
evidence = fit.evidence(balances)
print("Held-out Cllr:", round(es.metrics.multiclass_cllr(evidence, site[1::2]), 3), end="\n\n")

case = fit.explain(balances[-1:])
print(case)

figure = Figure(figsize=(10, 8.5), layout="constrained")
(first, second), (third, fourth) = figure.subplots(2, 2)
texture.plot(groups=site, ax=first)
sediment.plot(groups=site, ax=second)
case.evidence.plot(prior={"beach": 0.6, "lagoon": 0.3, "river": 0.1}, ax=third)
case.plot(ax=fourth)
figure.savefig("compositions.png", dpi=90)
