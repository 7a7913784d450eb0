"""Likelihood functions as points on the simplex."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from evidstat.aitchison.algebra import check_broadcast
from evidstat.aitchison.bases import Basis, as_basis, coordinate_labels
from evidstat.aitchison.composition import Composition
from evidstat.aitchison.coordinates import with_their_basis
from evidstat.aitchison.labels import labels_of, part_order
from evidstat.core import generics
from evidstat.core.arrays import FloatArray, as_floats, refuse, softmax
from evidstat.core.errors import InputError, listed
from evidstat.core.frames import html_table
from evidstat.core.groups import Group, Weights, group_weights, refuse_overlap
from evidstat.core.pair_bounds import closed, within_bounds

if TYPE_CHECKING:
    import pandas as pd

Prior = ArrayLike | Mapping[Any, float] | Composition


class Evidence:
    """Likelihood functions over named classes, in ilr coordinates. It holds no prior.

    Adding two pieces of independent evidence combines them.

    Parameters
    ----------
    coordinates : array-like, (..., N-1)
        With two classes the one coordinate is ``LLR/√2``, and may be infinite. Names such as
        "a, b vs c" give the basis, or must agree with the one that is given.
    classes : sequence, optional
        The names of the N classes; by default 0, 1, ….
    basis : array-like, (N-1, N), optional
        An orthonormal basis, a row for each coordinate; by default `gram_schmidt_basis`.

    Examples
    --------
    >>> e = Evidence.from_log_likelihoods(np.log([4, 2, 1]), classes=["a", "b", "c"])
    >>> e.labels
    ['a vs b', 'a, b vs c']
    >>> float(np.exp((e + e).llr("a", "c")).round(6))
    16.0
    >>> e.posterior({"a": 0.1, "b": 0.2, "c": 0.7}).round(3).tolist()
    [0.267, 0.267, 0.467]
    """

    __array_ufunc__ = None  # so that `numpy_scalar * evidence` reaches __rmul__

    classes: tuple[Any, ...]
    basis: FloatArray
    # ln(w_i / w_last) for every class but the last: ties and thresholds stay exact in this form.
    _ratios: FloatArray

    def __init__(
        self,
        coordinates: ArrayLike,
        classes: Sequence[Any] | None = None,
        basis: ArrayLike | None = None,
    ) -> None:
        values, matrix = with_their_basis(
            coordinates, None if classes is None else list(classes), basis
        )
        self._fill(_checked(values) @ (matrix[:, :-1] - matrix[:, -1:]), classes, matrix)

    @classmethod
    def from_log_likelihoods(
        cls,
        log_likelihoods: ArrayLike,
        classes: Sequence[Any] | None = None,
        basis: ArrayLike | None = None,
    ) -> Self:
        """From natural log-likelihoods, (..., N). A constant added to a row changes nothing.

        Parameters
        ----------
        log_likelihoods : array-like or data frame, (..., N)
            The names of a data frame or a series are the classes, and are matched to `classes` by name.
            Classes with other names take the columns in order.
        classes : sequence, optional
            The names of the N classes; by default 0, 1, ….
        basis : array-like, (N-1, N), optional
            An orthonormal basis, a row for each coordinate; by default `gram_schmidt_basis`.
        """
        columns = list(labels_of(log_likelihoods).names or ())
        logs = as_floats(log_likelihoods, "Log-likelihoods")
        if logs.ndim == 0 or logs.shape[-1] < 2:
            raise InputError(f"Log-likelihoods need a column for each class; found {logs.shape}.")
        if columns and classes is None:
            classes = columns
        elif columns and classes is not None and set(columns) == set(classes):
            logs = logs[..., [columns.index(name) for name in classes]]
        elif classes is not None and isinstance(labels_of(log_likelihoods).names, tuple):
            _refuse_misplaced(columns, list(classes))
        with np.errstate(invalid="ignore"):
            return cls._from_ratios(logs[..., :-1] - logs[..., -1:], classes, basis)

    @classmethod
    def from_llr(cls, llr: ArrayLike, classes: Sequence[Any] = ("target", "nontarget")) -> Self:
        """From natural log-likelihood ratios of the first class to the second.

        Parameters
        ----------
        llr : array-like
            The natural-log LRs.
        classes : pair, default ("target", "nontarget")
            The numerator and the denominator.
        """
        return cls._from_ratios(as_floats(llr, "LLRs")[..., None], classes, None)

    @classmethod
    def _from_ratios(
        cls, ratios: FloatArray, classes: Sequence[Any] | None, basis: Basis | None
    ) -> Self:
        evidence: Self = cls.__new__(cls)
        evidence._fill(_checked(ratios), classes, as_basis(basis, ratios.shape[-1] + 1, classes))
        return evidence

    def _with_ratios(self, ratios: FloatArray) -> Self:
        """Other evidence about the same classes, in the same basis."""
        evidence: Self = type(self).__new__(type(self))
        evidence._fill(_checked(ratios), self.classes, self.basis)
        return evidence

    def _fill(self, ratios: FloatArray, classes: Sequence[Any] | None, basis: FloatArray) -> None:
        count = basis.shape[1]
        names = range(count) if classes is None else classes
        self.classes = tuple(n.item() if isinstance(n, np.generic) else n for n in names)
        if len(set(self.classes)) != count or len(self.classes) != count:
            raise InputError(
                f"This evidence needs {count} distinct classes; found {listed(names)}."
            )
        self.basis = basis
        self._ratios = ratios.view()
        self._ratios.flags.writeable = False

    @property
    def coordinates(self) -> FloatArray:
        """ilr coordinates in `basis`, (..., N-1)."""
        return self._ratios @ self.basis[:, :-1].T

    @property
    def log_ratios(self) -> FloatArray:
        """The natural LLR of each class but the last against the last, (..., N-1). Read-only."""
        return self._ratios

    @property
    def labels(self) -> list[str]:
        """The classes on the two sides of each coordinate.

        A coordinate is a balance of geometric means. So "a, b vs c" is not the LR of a or b against
        c, and can even point the other way; `llr` gives that LR.
        """
        return coordinate_labels(self.classes, self.basis)

    @property
    def log_likelihoods(self) -> FloatArray:
        """Natural log-likelihoods, centred to sum to zero over the classes, (..., N)."""
        if len(self.classes) == 2:
            return self._ratios * [0.5, -0.5]
        logs = np.insert(self._ratios, len(self.classes) - 1, 0.0, axis=-1)
        return logs - logs.mean(axis=-1, keepdims=True)

    def llr(self, numerator: Group, denominator: Group) -> FloatArray:
        """The natural log-likelihood ratio of two classes, or of two groups of classes.

        A group's likelihood is the weighted mean of its classes' likelihoods.

        Parameters
        ----------
        numerator, denominator : class name, list or dict
            One class, a list of classes with equal weights, or ``{class: weight}``. Weights are
            scaled to sum to one. Two groups share no class.

        Examples
        --------
        >>> e = Evidence.from_log_likelihoods(np.log([6, 1, 3]), classes=["a", "b", "c"])
        >>> np.exp([e.llr("a", ["b", "c"]), e.llr("a", {"b": 0.75, "c": 0.25})]).round(6).tolist()
        [3.0, 4.0]
        """
        above, below = (group_weights(side, self.classes) for side in (numerator, denominator))
        if len(above) == len(below) == 1:
            return self._pair_llr(*above, *below)
        refuse_overlap([above, below])
        return self._log_mean(above) - self._log_mean(below)

    def merge(self, groups: Mapping[Any, Group]) -> Self:
        """Evidence about groups of classes, each of which becomes one class.

        Parameters
        ----------
        groups : dict
            For each new class, its group as `llr` takes one. A class that is in none is dropped.

        Examples
        --------
        >>> e = Evidence.from_log_likelihoods(np.log([6, 1, 3]), classes=["a", "b", "c"])
        >>> e.merge({"a": "a", "other": ["b", "c"]}).posterior([1, 1]).round(6).tolist()
        [0.75, 0.25]
        """
        if not isinstance(groups, Mapping) or len(groups) < 2:
            raise InputError("Give two or more groups, as {'a': 'a', 'other': ['b', 'c']}.")
        *others, last = weights = [group_weights(group, self.classes) for group in groups.values()]
        refuse_overlap(weights)
        ratios = np.stack([self.llr(group, last) for group in others], axis=-1)
        return self._from_ratios(ratios, list(groups), None)

    def lift(self, given: Mapping[Any, Mapping[Any, float]]) -> Self:
        """Evidence about other propositions, each of which gives every class a chance.

        A proposition's likelihood is ``Σ P(class | proposition) w(class)``. So findings of any kinds can be
        lifted to one set of propositions and, if they are independent, added there.

        Parameters
        ----------
        given : dict
            For each proposition, ``{class: chance}``. The chances sum to one, and a class that is left out
            has none.

        Examples
        --------
        >>> mark = Evidence.from_llr(np.log(200), ["same", "different"])
        >>> given = {"broke": {"same": 0.9, "different": 0.1}, "unconnected": {"different": 1}}
        >>> float(np.exp(mark.lift(given).llr("broke", "unconnected")).round(6))
        180.1
        """
        if not isinstance(given, Mapping) or len(given) < 2:
            raise InputError("Give two or more propositions, each with the chance of each class.")
        likelihoods = []
        for proposition, chances in given.items():
            shares = as_floats(
                list(chances.values()) if isinstance(chances, Mapping) else [], "Chances"
            )
            if not ((shares >= 0).all() and abs(shares.sum() - 1) <= 1e-6):
                cause = f"The chances under {listed([proposition])} must be from 0 to 1, and sum to one."
                raise InputError(cause, f"Give them by class, for {listed(self.classes)}.")
            weights = group_weights({c: p for c, p in chances.items() if p > 0}, self.classes)
            likelihoods.append(self._log_mean(weights))
        return self.from_log_likelihoods(np.stack(likelihoods, axis=-1), list(given))

    def subset(self, classes: Sequence[Any]) -> Self:
        """The evidence about some of the classes. The LRs among them stay as they are.

        Parameters
        ----------
        classes : sequence
            Two or more classes, in the order wanted.
        """
        names = list(group_weights(list(classes), self.classes))
        if len(names) < 2:
            raise InputError(f"Evidence needs two or more classes; found {listed(names)}.")
        return self.merge({name: name for name in names})

    def bounded(self, bounds: ArrayLike) -> Self:
        """The evidence with every pairwise LR within its bounds.

        It is the least likelihood function at or above this one that respects them all:
        ``ll′ⱼ = maxᵢ (llᵢ - B[i, j])``. The likeliest class stays likeliest, and with two classes
        this is clipping. Two unlikely classes can change places, so take the `subset` that matters
        first. The rule is evidstat's own; no published source for it is known.

        Parameters
        ----------
        bounds : array-like or data frame, (N, N)
            ``B[i, j]`` is the most that the natural LLR of class i to class j may be, as from
            `metrics.elub_matrix`. A data frame is taken by the names of its rows and columns.
        """
        count = len(self.classes)
        matrix = as_floats(self._in_class_order(bounds), "Bounds")
        if matrix.shape != (count, count) or np.diag(matrix).any():
            raise InputError(
                f"Bounds for {count} classes are a {count}×{count} matrix with zeros on its "
                f"diagonal; found shape {matrix.shape}."
            )
        refuse(~(matrix >= 0), matrix, "A bound on an LLR must be at least 0")
        held = within_bounds(self._ratios.reshape(-1, count - 1), closed(matrix))
        return self._with_ratios(held.reshape(self._ratios.shape))

    @overload
    def posterior(self, prior: Prior, *, as_frame: Literal[False] = False) -> FloatArray: ...
    @overload
    def posterior(self, prior: Prior, *, as_frame: Literal[True]) -> "pd.DataFrame": ...
    def posterior(self, prior: Prior, *, as_frame: bool = False) -> Any:
        """Bayes' rule, ``likelihood ⊕ prior``.

        Parameters
        ----------
        prior : array-like, dict, series or Composition
            Positive shares, in class order or keyed by class. A data frame has a prior for each row.
        as_frame : bool, default False
            Give a data frame with a column for each class, in place of an array.
        """
        names = labels_of(prior).names
        if isinstance(names, tuple) and set(names) != set(self.classes):
            raise InputError(
                f"The prior names {listed(names)}; it must name {listed(self.classes)}."
            )
        logs = self.log_likelihoods
        prior_logs = Composition(prior).clr()[..., part_order(names, self.classes)]
        check_broadcast(logs, prior_logs)
        shares = softmax(logs + prior_logs)
        if not as_frame:
            return shares
        import pandas as pd

        rows, index = shares.reshape(-1, len(self.classes)), labels_of(prior).index
        return pd.DataFrame(
            rows, index if index is not None and len(index) == len(rows) else None, self.classes
        )

    def in_basis(self, basis: Basis | None) -> Self:
        """The same evidence, with coordinates in another basis.

        Parameters
        ----------
        basis : array-like, (N-1, N), nested pairs of classes, or None
            An orthonormal basis, or a partition such as ``(("a", "b"), "c")``; None for the default one.
        """
        return self._from_ratios(self._ratios, self.classes, basis)

    def to_frame(self) -> "pd.DataFrame":
        """The coordinates, a row for each trial, under their `labels`. They are balances, not LRs."""
        import pandas as pd

        return pd.DataFrame(self.coordinates.reshape(-1, len(self.basis)), columns=self.labels)

    def summary(self, groups: ArrayLike | None = None) -> "generics.Summary":
        """The quartiles of the log10 LR of each two classes, and how many rows favour each class.

        Parameters
        ----------
        groups : array-like, (rows,), optional
            The group of each row, such as its true class, to add those counts and medians for each.
        """
        return generics.summary(self, groups)

    def plot(
        self,
        prior: Prior | None = None,
        groups: ArrayLike | None = None,
        ax: "generics.Axes | None" = None,
    ) -> "generics.Figure":
        """The likelihoods as compositions, drawn as `Composition.plot` draws them.

        Parameters
        ----------
        prior : array-like, dict or Composition, optional
            One prior. The posteriors are then drawn, with the paths that lead there.
        groups : array-like, (rows,), optional
            The group of each row, such as its true class, which gives its colour.
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default in a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return generics.plot(self, prior, groups, ax)

    def _pair_llr(self, numerator: Any, denominator: Any) -> FloatArray:
        i, j = self.classes.index(numerator), self.classes.index(denominator)
        last = len(self.classes) - 1
        if i == j:
            return np.zeros(self._ratios.shape[:-1])
        if j == last:
            return self._ratios[..., i]
        return (0.0 if i == last else self._ratios[..., i]) - self._ratios[..., j]

    def _log_mean(self, weights: Weights) -> FloatArray:
        """The log of a group's likelihood, against the last class."""
        terms = [self._pair_llr(c, self.classes[-1]) + np.log(w) for c, w in weights.items()]
        return np.logaddexp.reduce(terms, axis=0)

    def _in_class_order(self, matrix: Any) -> Any:
        if not hasattr(matrix, "loc"):
            return matrix
        if not set(self.classes) <= set(matrix.index) & set(matrix.columns):
            raise InputError(f"The bounds must name {listed(self.classes)} in rows and columns.")
        return matrix.loc[list(self.classes), list(self.classes)]

    def __add__(self, other: "Evidence") -> Self:
        if not isinstance(other, Evidence):
            return NotImplemented
        if set(other.classes) != set(self.classes):
            raise InputError(
                f"Evidence about {listed(self.classes)} cannot be combined with evidence about "
                f"{listed(other.classes)}."
            )
        theirs = np.stack([other.llr(c, self.classes[-1]) for c in self.classes[:-1]], axis=-1)
        check_broadcast(self._ratios, theirs)
        with np.errstate(invalid="ignore"):
            return self._with_ratios(self._ratios + theirs)

    def __radd__(self, other: int) -> Self:
        """For `sum`, which starts at 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __sub__(self, other: "Evidence") -> Self:
        return self + -other if isinstance(other, Evidence) else NotImplemented

    def __mul__(self, scalar: float) -> Self:
        if not isinstance(scalar, Real):
            return NotImplemented
        with np.errstate(invalid="ignore"):
            return self._with_ratios(float(scalar) * self._ratios)

    __rmul__ = __mul__

    def __neg__(self) -> Self:
        return self * -1

    def __len__(self) -> int:
        return len(self._ratios[..., 0])

    def __getitem__(self, rows: Any) -> Self:
        index = (*rows, slice(None)) if isinstance(rows, tuple) else (rows, slice(None))
        return self._with_ratios(self._ratios[index])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Any:
        return np.asarray(self.coordinates, dtype=dtype)

    def _repr_html_(self) -> str:
        kind = "ilr coordinate" if len(self.classes) == 2 else "ilr balances, which are not LRs"
        return html_table(f"Evidence about {listed(self.classes)}: its {kind}", self.to_frame())

    def __repr__(self) -> str:
        values = np.array2string(self.coordinates, precision=4, threshold=60)
        kind = "ilr" if len(self.classes) == 2 else "ilr balances, which are not LRs"
        return f"Evidence about {listed(self.classes)}\n{kind}: {listed(self.labels, 4)}\n{values}"


def evidence_of_ratios(log_ratios: FloatArray, classes: Sequence[Any]) -> Evidence:
    """The evidence whose `log_ratios` these are, a row for each trial."""
    logs = np.column_stack([log_ratios, np.zeros(len(log_ratios))])
    return Evidence.from_log_likelihoods(logs, classes)


def _refuse_misplaced(columns: list[Any], classes: list[Any]) -> None:
    """Columns may be given new names in their order, but not the name of another column."""
    if any(
        name in columns and name != column for column, name in zip(columns, classes, strict=False)
    ):
        raise InputError(
            f"The columns are {listed(columns)}, and the classes {listed(classes)}. Make the names agree."
        )


def _checked(values: FloatArray) -> FloatArray:
    if values.shape[-1] == 1:
        refuse(np.isnan(values), values, "Evidence must be a number", "Remove or fix that trial.")
    else:
        rule = "With more than two classes, evidence must be finite"
        cure = "A likelihood of zero is off the simplex: give it a small floor."
        refuse(~np.isfinite(values), values, rule, cure)
    return values
