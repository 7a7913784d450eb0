"""Bayes' rule as addition in ilr coordinates."""

import numpy as np

import evidstat as es
from evidstat import aitchison

languages = ["Danish", "Norwegian", "Swedish"]
prior = es.Composition({"Danish": 0.2, "Norwegian": 0.2, "Swedish": 0.6})
likelihood = es.Composition([0.08, 0.02, 0.01])

print("posterior:", prior + likelihood)
print("in ilr:   ", aitchison.ilr_inv(prior.ilr() + likelihood.ilr()).round(4))

# Evidence stays in logs, so likelihoods of e^-10000 are no trouble. Independent pieces add.
first = es.Evidence.from_log_likelihoods(np.log(likelihood.parts), languages)
second = es.Evidence.from_log_likelihoods([-10_001, -10_000, -10_003], languages)
both = first + second
print(both)
print("LR, Danish against Swedish:", np.exp(both.llr("Danish", "Swedish")).round(1))
print("posterior after both:", both.posterior(prior).round(4))
