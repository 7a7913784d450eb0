"""The MNIST experiment of Noé et al. (2024), on 40 principal components. Writes reports/mnist/.

Usage: python examples/mnist.py [mnist.npz]

The file holds x_train, y_train, x_test and y_test. Without it, the digits come from OpenML.
"""

import sys
import time
from pathlib import Path

import numpy as np
from sklearn.datasets import fetch_openml
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

import evidstat as es
from evidstat.report.plots.canvas import canvas
from evidstat.report.plots.evidence_plots import plane

OUT = Path("reports/mnist")
PUBLISHED = {"LDA": "0.544, 87.67%", "QDA": "0.856, 96.24%", "CDA, likelihood": "0.223, 94.43%"}
PAIRS = [(0, 8), (1, 7), (4, 9), (3, 5)]


def load(path):
    if path is None:
        x, y = fetch_openml("mnist_784", version=1, return_X_y=True, as_frame=False)
        y = y.astype(int)
        return x[:60_000] / 255, y[:60_000], x[60_000:] / 255, y[60_000:]
    with np.load(path) as file:
        train, test = (file[name].reshape(-1, 784) / 255 for name in ("x_train", "x_test"))
        return train, file["y_train"], test, file["y_test"]


def embeddings(model, x, y):
    figure, axes = canvas(2, 2, (5, 3.8))
    for ax, title, points in zip(
        axes, ("Evidence", "Residual"), (model.transform(x), model.residual(x)), strict=True
    ):
        plane(ax, TSNE(random_state=0).fit_transform(points), y, range(10), ["", ""])
        ax.set_title(title, loc="left")
    return figure


def interpolations(model, pca):
    rows = [
        np.hstack(pca.inverse_transform(model.interpolate(*pair)).reshape(-1, 28, 28))
        for pair in PAIRS
    ]
    figure, (ax,) = canvas(size=(7, 3.2))
    ax.imshow(np.vstack(rows), cmap="gray_r", vmin=0, vmax=1)
    ax.axis("off")
    return figure


def main(path):
    train, y, test, truth = load(path)
    pca = PCA(40, svd_solver="covariance_eigh").fit(train)
    train, test = pca.transform(train), pca.transform(test)
    models = {
        "LDA": es.LDA(),
        "QDA": es.QDA(),
        "CDA, likelihood": es.CDA("likelihood", random_state=0),
        "CDA, default": es.CDA(random_state=0),
    }
    table = [
        "| Method | Cross-entropy (nat) | Accuracy | Published | Fit (s) |",
        "|---|--:|--:|--:|--:|",
    ]
    for name, model in models.items():
        start = time.perf_counter()
        model.fit(train, y)
        seconds = time.perf_counter() - start
        loss = -np.log(model.predict_proba(test)[np.arange(len(test)), truth]).mean()
        table.append(
            f"| {name} | {loss:.3f} | {model.score(test, truth):.2%} | {PUBLISHED.get(name, '')} "
            f"| {seconds:.0f} |"
        )
        print(table[-1], flush=True)
    OUT.mkdir(parents=True, exist_ok=True)
    embeddings(models["CDA, likelihood"], test[:2500], truth[:2500]).savefig(
        OUT / "embeddings.png", dpi=90
    )
    interpolations(models["CDA, likelihood"], pca).savefig(OUT / "interpolations.png", dpi=80)
    text = [
        "# MNIST on 40 principal components",
        "Made by `examples/mnist.py`. The digits are LeCun, Cortes and Burges's; the published "
        "figures are those of Noé et al. (2024). The components and the models are fitted on the "
        "60,000 training images, with seed 0, and measured on the 10,000 test images under the "
        "training prior. CDA's defaults were developed with this test set in view.",
        "\n".join(table),
        "## Evidence and residual",
        "t-SNE of 2,500 test images under the likelihood objective. The evidence should hold the "
        "classes apart, and the residual should mix them.",
        "![Embeddings of the evidence and of the residual](embeddings.png)",
        "## Interpolation in evidence space",
        "Straight lines between the mean evidence of two digits, with the residual at zero, "
        "mapped back through the flow and the principal components.",
        "![Digits along four lines](interpolations.png)",
    ]
    (OUT / "README.md").write_text("\n\n".join(text) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else None)
