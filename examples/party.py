"""Prediction sets for party identification, from the American National Election Studies of 1996."""

from statsmodels.datasets import anes96

import evidstat as es

levels = ["strong D", "weak D", "leans D", "independent", "leans R", "weak R", "strong R"]
data = anes96.load_pandas().data.sample(frac=1, random_state=0)
data["party"] = [levels[int(code)] for code in data.PID]
train, test = data[:744], data[744:]

fit = es.copoc(
    "party ~ selfLR + ClinLR + DoleLR + age + educ + income", train, order=levels, random_state=0
)
sets = fit.predict_set(test, alpha=0.1)
for (low, high), truth in zip(sets[:5], test.party, strict=False):
    print(f"{low} … {high}; truly {truth}")

covered = [
    levels.index(low) <= code <= levels.index(high)
    for (low, high), code in zip(sets, test.PID, strict=True)
]
print(f"Held-out coverage: {sum(covered) / len(covered):.1%}, aiming at 90%")
