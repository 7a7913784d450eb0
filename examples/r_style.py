"""From a formula to a plot, on Fisher's irises (measured by Edgar Anderson)."""

from sklearn.datasets import load_iris

import evidstat as es

iris = load_iris(as_frame=True)
data = iris.data.set_axis(["sepal_length", "sepal_width", "petal_length", "petal_width"], axis=1)
data["species"] = iris.target_names[iris.target]
train, test = data[::2], data[1::2]

fit = es.lda("species ~ .", train)
print(fit, end="\n\n")
print(es.logistic("species ~ petal_width", train[train.species != "setosa"]).summary(), end="\n\n")

print(fit.augment(test).head(3), end="\n\n")
print("Held-out Cllr:", round(es.metrics.multiclass_cllr(fit.evidence(test), test.species), 3))
print(es.idempotence.calibration_test(fit.evidence(test), test.species))

fit.plot(test, test.species).savefig("iris.png", dpi=120)
