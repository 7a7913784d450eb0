"""The three Gaussian classes of Noé et al. (2024), and a curved case. Writes reports/gaussians/.

They do not give their parameters, so these simulated classes are our own.
"""

from pathlib import Path

import numpy as np
from scipy.stats import multivariate_normal

import evidstat as es
from evidstat.report.plots.canvas import canvas, colour
from evidstat.report.plots.evidence_plots import plane
from evidstat.report.plots.points import CORNERS, triangle

OUT = Path("reports/gaussians")
CLASSES = [1, 2, 3]
ROWS = 5000
NORMALS = [
    multivariate_normal([0, 2.2, 0], [[6, 0, 0], [0, 0.15, 0], [0, 0, 1]]),
    multivariate_normal([4.5, -2, 0], [[0.3, 0.2, 0], [0.2, 1.2, 0], [0, 0, 0.5]]),
    multivariate_normal([0, 0, 0], [[2.5, -0.9, 0], [-0.9, 0.45, 0], [0, 0, 3]]),
]
ARCS = [multivariate_normal([0, shift, 0], np.diag([1.5, 0.08, 1])) for shift in (1.3, 0, -1.3)]


def simulate(normals, bend, rng):
    """Rows, labels and true log-likelihoods. Bending is invertible, so it leaves those as they are."""
    x = np.vstack([normal.rvs(ROWS, rng) for normal in normals])
    truth = np.column_stack([normal.logpdf(x) for normal in normals])
    x[:, 1] += bend * np.sin(1.5 * x[:, 0])
    return x, np.repeat(CLASSES, ROWS), es.Evidence.from_log_likelihoods(truth, CLASSES)


def cost_table(evidence, y):
    pairs = {name: es.metrics.pairwise_cllr(e, y) for name, e in evidence.items()}
    lines = [f"| Pair | {' | '.join(pairs)} |", "|---" + "|--:" * len(pairs) + "|"]
    for k, row in pairs["LDA"].iterrows():
        cells = (f"{table.cllr[k]:.3g} / {table.cllr_min[k]:.3g}" for table in pairs.values())
        lines.append(f"| {row.numerator:.0f} vs {row.denominator:.0f} | {' | '.join(cells)} |")
    overall = (f"{es.metrics.multiclass_cllr(e, y):.3g}" for e in evidence.values())
    return "\n".join([*lines, f"| Multiclass Cllr | {' | '.join(overall)} |"])


def spaces(x, y, evidence):
    figure, axes = canvas(len(evidence) + 1, 3, (3.4, 2.9))
    plane(axes[0], x[:, :2], y - 1, CLASSES, ["x1", "x2"])
    axes[0].set_title("Data\n(2 of 3 columns)", loc="left")
    for ax, (name, e) in zip(axes[1:], evidence.items(), strict=True):
        plane(ax, e.coordinates, y - 1, CLASSES, e.labels)
        ax.set_title(name.replace(", ", ",\n"), loc="left")
    return figure


def densities(family):
    """Contours up to two deviations, in ilr coordinates and carried onto the simplex."""
    figure, (left, right) = canvas(2, 2, (4.4, 3.6))
    triangle(right, CLASSES)
    turn = np.linspace(0, 2 * np.pi, 2000)
    ring = np.column_stack([np.cos(turn), np.sin(turn)]) @ np.linalg.cholesky(family.cov).T
    for code, mean in enumerate(family.means):
        for radius in (0.5, 1, 1.5, 2):
            points = mean + radius * ring
            left.plot(*points.T, c=colour(code), lw=1)
            right.plot(*(es.aitchison.ilr_inv(points) @ CORNERS).T, c=colour(code), lw=1)
    left.set(xlabel="1 vs 2", ylabel="1, 2 vs 3")
    return figure


def main():
    OUT.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    text = [
        "# Three classes, simulated",
        "Made by `examples/gaussians.py`, after the first experiment of Noé et al. (2024). Each "
        f"case has {ROWS:,} training rows a class and as many test rows. Cells are Cllr / "
        "Cllr-min in bits on the test rows; Truth uses the densities that made the data.",
    ]
    cases = {
        "unequal": (
            "Gaussian classes with unequal covariances",
            NORMALS,
            0,
            "QDA is the true model here.",
        ),
        "curved": ("Curved classes", ARCS, 2, "Here no class is normal, and QDA fails too."),
    }
    for case, (title, normals, bend, remark) in cases.items():
        (x, y, _), (test, labels, truth) = (simulate(normals, bend, rng) for _ in range(2))
        models = {
            "LDA": es.LDA(),
            "QDA": es.QDA(),
            "CDA, likelihood": es.CDA("likelihood", random_state=0),
            "CDA": es.CDA(random_state=0),
        }
        evidence = {name: model.fit(x, y).evidence(test) for name, model in models.items()} | {
            "Truth": truth
        }
        spaces(test, labels, evidence).savefig(OUT / f"{case}.png", dpi=80)
        text += [
            f"## {title}",
            remark,
            cost_table(evidence, labels),
            f"![The test rows in each method's ilr evidence space]({case}.png)",
        ]
        if case == "unequal":
            learned = models["CDA, likelihood"].family_
    densities(learned).savefig(OUT / "densities.png", dpi=90)
    densities(es.idempotence.CalibratedNormal([[2, 0.5], [0.5, 1]])).savefig(
        OUT / "family.png", dpi=90
    )
    text += [
        "## The calibrated densities",
        "Contours at 0.5 to 2 deviations, in ilr coordinates and on the simplex. For Σ = [[2, "
        "0.5], [0.5, 1]]:",
        "![Calibrated normal densities](family.png)",
        "For the Σ that CDA learned by maximum likelihood on the Gaussian classes. They are so "
        "far apart that their densities hug the edges of the simplex:",
        "![The learned densities](densities.png)",
    ]
    (OUT / "README.md").write_text("\n\n".join(text) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
