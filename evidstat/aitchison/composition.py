"""Compositions with operators, which keep the names of their parts and rows."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from evidstat.aitchison.algebra import check_broadcast
from evidstat.aitchison.bases import Basis, as_basis, coordinate_labels
from evidstat.aitchison.coordinates import named_parts, with_their_basis
from evidstat.aitchison.labels import (
    Labelled,
    Labels,
    aligned,
    labels_of,
    part_order,
    positions,
    row_order,
    shared_labels,
)
from evidstat.aitchison.parts import ByPart, Groups, chosen_parts, grouped_parts
from evidstat.aitchison.spread import principal_balances, variation
from evidstat.aitchison.transforms import clr, ilr_from_log
from evidstat.aitchison.zeros import Replaced, ZeroRule, replaced
from evidstat.core import generics
from evidstat.core.arrays import BoolArray, FloatArray, as_finite, softmax
from evidstat.core.errors import InputError, listed
from evidstat.core.frames import as_pandas, html_table, is_frame
from evidstat.core.notices import warn

if TYPE_CHECKING:
    import pandas as pd


class Composition(Labelled):
    """A point on the simplex, or a batch of them: ``+`` is ⊕, ``-`` is ⊖ and ``*`` is ⊙.

    It keeps the names of its parts and the index of its rows, and matches two operands by them. It is
    held in logs, so a part too small for a float survives further arithmetic.

    Parameters
    ----------
    parts : array-like, (..., N), data frame, series or dict
        Positive parts, which need not sum to one. A data frame has a row for each composition; a series
        or a dict has an entry for each part. A cell such as ``"<6"`` is a non-detect with that limit.
    delta, detection_limit : float, array-like or dict, optional
        With either, zeros are replaced as in `replace_zeros`. With neither, they are refused.
    zeros : {"em", "counts"}, optional
        "em" gives a non-detect its expected value below its limit, given the other parts. "counts" needs
        no limit, and gives a zero its posterior mean under a prior of a half a part.

    Examples
    --------
    >>> Composition([0.7, 0.2, 0.1]) + Composition([1, 1, 5])
    Composition([0.5   , 0.1429, 0.3571])
    >>> Composition({"a": 3, "b": 1}) + Composition({"b": 1, "a": 3})
    Composition({'a': 0.9, 'b': 0.1})
    """

    __array_ufunc__ = None  # so that `numpy_scalar * composition` reaches __rmul__

    _clr: FloatArray
    # For the rest of evidstat: which values were zeros, and how they were replaced.
    is_replaced: BoolArray | None = None
    zero_rule = ZeroRule()

    def __init__(
        self,
        parts: Any,
        *,
        delta: ByPart | None = None,
        detection_limit: ByPart | None = None,
        zeros: str | None = None,
    ) -> None:
        self.part_labels = labels_of(parts)
        if isinstance(parts, Composition):
            self._clr, self.is_replaced, self.zero_rule = (
                parts.clr(),
                parts.is_replaced,
                parts.zero_rule,
            )
        else:
            self._fill(replaced(parts, delta, detection_limit, zeros))

    def _fill(self, rows: Replaced) -> None:
        self._clr, self.is_replaced, self.zero_rule = clr(rows.parts), rows.is_replaced, rows.rule
        self._clr.flags.writeable = False
        warn(rows.notices, stacklevel=3)

    @classmethod
    def by_rule(cls, parts: Any, rule: ZeroRule) -> Self:
        """For the rest of evidstat: with zeros replaced as an earlier sample's were."""
        composition: Self = cls.__new__(cls)
        composition.part_labels = labels_of(parts)
        composition._fill(rule.applied(parts)._replace(notices=[]))
        return composition

    def like(self, rows: Any) -> "Composition":
        """For the rest of evidstat: further rows, with these parts in this order, and this rule for zeros."""
        if is_frame(rows) and set(self.names) <= set((rows := as_pandas(rows)).columns):
            rows = rows[list(self.names)]
        elif labels_of(rows).names or isinstance(rows, Composition):
            rows = Composition(rows)
            order = part_order(rows.part_labels.names, self.part_labels.names)
            rows = rows.from_logs(rows._clr[..., order], Labels(self.part_labels.names, rows.index))
        rows = rows if isinstance(rows, Composition) else self.by_rule(rows, self.zero_rule)
        if len(rows.names) != len(self.names):
            raise InputError(f"The rows need the parts {listed(self.names)}.")
        return rows

    @classmethod
    def from_balances(
        cls, balances: Any, basis: Basis | None = None, parts: Sequence[Any] | None = None
    ) -> Self:
        """The inverse of `balances`.

        Parameters
        ----------
        balances : array-like, (..., N-1), data frame or series
            The ilr coordinates. Names such as "sand, silt vs clay" give the parts and the basis.
        basis : "pivot", nested pairs of names or array-like, optional
            For coordinates that have no such names; by default `gram_schmidt_basis`.
        parts : sequence, optional
            The names of the parts, in the order wanted. A matrix as `basis` has its columns in that order.

        Examples
        --------
        >>> soil = Composition({"sand": 5, "silt": 3, "clay": 2})
        >>> Composition.from_balances(soil.balances(("clay", ("sand", "silt"))).iloc[0]) == soil
        True
        """
        names = None if parts is None else tuple(parts)
        if names is None and (named := named_parts(balances)):
            is_numbered = set(named) == set(map(str, range(len(named))))
            names = None if is_numbered else tuple(named)
        coordinates, matrix = with_their_basis(balances, names, basis)
        if names and not len(set(names)) == len(names) == matrix.shape[1]:
            cause = f"These balances need {matrix.shape[1]} distinct parts; found {listed(names)}."
            raise InputError(cause, "Name them with parts=.")
        return cls.from_logs(coordinates @ matrix, Labels(names, labels_of(balances).index))

    @classmethod
    def from_logs(cls, logs: FloatArray, labels: Labels) -> Self:
        """For the rest of evidstat."""
        composition: Self = cls.__new__(cls)
        composition._clr = as_finite(logs, "Log-ratios") - logs.mean(axis=-1, keepdims=True)
        composition.part_labels = labels
        return composition

    @property
    def names(self) -> tuple[Any, ...]:
        """The names of the parts; by default 0, 1, …."""
        return tuple(self.part_labels.names or range(self._clr.shape[-1]))

    @property
    def index(self) -> "pd.Index | None":
        """The labels of the rows, if they came from a data frame."""
        return self.part_labels.index

    @property
    def parts(self) -> FloatArray:
        """The parts, which sum to one."""
        return softmax(self._clr)

    @property
    def replaced(self) -> dict[Any, int]:
        """How many zeros and non-detects were replaced, in each part that had any."""
        if self.is_replaced is None:
            return {}
        counts = self.is_replaced.reshape(-1, len(self.names)).sum(axis=0).tolist()
        return {name: count for name, count in zip(self.names, counts, strict=True) if count}

    def clr(self) -> FloatArray:
        """Centred log-ratios."""
        return self._clr.copy()

    def ilr(self, basis: Basis | None = None) -> FloatArray:
        """Isometric log-ratios.

        Parameters
        ----------
        basis : optional
            As in `balances`.
        """
        return ilr_from_log(self._clr, basis if basis is None else basis_for(self, basis))

    def balances(self, basis: Basis | None = None) -> "pd.DataFrame":
        """The ilr coordinates as a data frame, each under the parts on its two sides.

        Parameters
        ----------
        basis : "pivot", "principal", nested pairs of names or array-like, optional
            `pivot_basis`, the `principal_balances` of these rows, a partition such as
            ``(("sand", "silt"), "clay")``, or an orthonormal basis. By default `gram_schmidt_basis`.
        """
        matrix = basis_for(self, basis)
        return self._frame(self.ilr(matrix), coordinate_labels(self.names, matrix))

    def to_frame(self) -> "pd.DataFrame":
        """The parts under their names, with a row for each composition."""
        return self._frame(self.parts, self.names)

    def subcomposition(self, parts: Sequence[Any]) -> Self:
        """Some of the parts. Their ratios stay as they are.

        Parameters
        ----------
        parts : sequence
            Two or more names, in the order wanted.
        """
        chosen = chosen_parts(parts, self.names, len(self.names))
        names = self.part_labels.names and tuple(self.names[part] for part in chosen)
        some = self.from_logs(self._clr[..., chosen], Labels(names, self.index))
        some.is_replaced = None if self.is_replaced is None else self.is_replaced[..., chosen]
        return some

    def amalgamate(self, groups: Groups) -> Self:
        """The sum of each group of parts, followed by the parts that are in no group.

        Parameters
        ----------
        groups : dict or sequence
            The parts of each group, as ``{"mud": ["silt", "clay"]}``.
        """
        members = grouped_parts(groups, self.names, len(self.names))
        names = [
            "+".join(str(self.names[i]) for i in group) if group[1:] else self.names[group[0]]
            for group in members
        ]
        if isinstance(groups, Mapping):
            names[: len(groups)] = groups
        if len(set(names)) < len(names):
            raise InputError(f"Two of {listed(names)} have one name. Give the group another.")
        logs = [np.logaddexp.reduce(self._clr[..., group], axis=-1) for group in members]
        return self.from_logs(np.stack(logs, axis=-1), Labels(tuple(names), self.index))

    def center(self) -> Self:
        """The closed geometric mean of the rows. Subtract it to centre them."""
        rows = self._clr.reshape(-1, len(self.names))
        return self.from_logs(rows.mean(axis=0), Labels(self.part_labels.names))

    def variation(self) -> "pd.DataFrame":
        """The variance of the log-ratio of each two parts."""
        import pandas as pd

        return pd.DataFrame(variation(self), list(self.names), list(self.names))

    def summary(self, groups: ArrayLike | None = None) -> "generics.Summary":
        """The quartiles and centre of each part, what was replaced, and how the log-ratios vary.

        Parameters
        ----------
        groups : array-like, (rows,), optional
            The group of each row, to add each one's centre and variance. A series is matched by its index.
        """
        return generics.summary(self, groups)

    def plot(
        self,
        prior: Any = None,
        groups: ArrayLike | None = None,
        ax: "generics.Axes | None" = None,
        *,
        line: Any = None,
        color: ArrayLike | None = None,
        center: bool = False,
    ) -> "generics.Figure":
        """A ternary diagram of three parts, a clr biplot of more, or a histogram of the ratio of two.

        One or two rows are too few for a biplot or a histogram, and are drawn part by part.

        Parameters
        ----------
        prior : Composition, dict or array-like, optional
            One composition. The rows are then drawn as ``prior ⊕ row``, with the paths that lead there.
        groups : array-like, (rows,), optional
            The group of each row, which gives its colour. A series is matched by its index.
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default in a new figure.
        line : Composition or data frame, optional
            Rows to join by a line, such as a fitted curve.
        color : array-like, (rows,), optional
            A number for each row, which gives its colour in place of `groups`.
        center : bool, default False
            Move the rows' centre to the middle of a ternary diagram. Its grid moves with them.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return generics.plot(self, prior, groups, ax, line, color, center)

    def inner(self, other: "Composition") -> FloatArray:
        """The Aitchison inner product.

        Parameters
        ----------
        other : Composition
            With the same parts.
        """
        return (self._clr * self._matched(other)).sum(axis=-1)

    def norm(self) -> FloatArray:
        """The Aitchison norm."""
        return np.linalg.norm(self._clr, axis=-1)

    def distance(self, other: "Composition") -> FloatArray:
        """The Aitchison distance.

        Parameters
        ----------
        other : Composition
            With the same parts.
        """
        return np.linalg.norm(self._clr - self._matched(other), axis=-1)

    def _matched(self, other: "Composition") -> FloatArray:
        """The other's centred log-ratios, in the order of this one's labels."""
        other = Composition(other)
        logs = aligned(other._clr, other.part_labels, self.part_labels)
        check_broadcast(self._clr, logs)
        return logs

    def _frame(self, values: FloatArray, columns: Sequence[Any]) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(values.reshape(-1, len(columns)), self.index, list(columns))

    def __add__(self, other: "Composition") -> Self:
        if not isinstance(other, Composition):
            return NotImplemented
        logs = self._clr + self._matched(other)
        return self.from_logs(logs, shared_labels(self.part_labels, other.part_labels, logs.shape))

    def __radd__(self, other: int) -> Self:
        """For `sum`, which starts at 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __len__(self) -> int:
        """The number of rows or, of a single composition, of parts."""
        return len(self._clr)

    def __getitem__(self, key: Any) -> Any:
        """Rows by a mask, a slice or positions; a part's shares by its name; a subcomposition by several."""
        items = key if isinstance(key, list) else [key]
        is_named = bool(items) and all(isinstance(item, str) for item in items)
        if isinstance(key, list) and (is_named or self._clr.ndim == 1):
            return self.subcomposition(key)
        if is_named or self._clr.ndim == 1:
            (part,) = positions(key, self.names, len(self.names))
            return (
                self.to_frame().iloc[:, part] if self._clr.ndim == 2 else self.parts[..., part][()]
            )
        if hasattr(key, "iloc"):
            key = key.to_numpy()[
                row_order(key.index, self.index) if key.dtype.kind == "b" else slice(None)
            ]
        if isinstance(key, tuple):
            raise InputError("Take the rows and then the parts, as in c[mask][['sand', 'silt']].")
        try:
            rows = np.arange(len(self))[key]
        except IndexError as error:
            raise InputError(
                f"These are not rows of the {len(self)} compositions: {error}."
            ) from None
        index = self.index[rows] if self.index is not None and np.ndim(rows) else None
        some = self.from_logs(self._clr[rows], Labels(self.part_labels.names, index))
        some.is_replaced = None if self.is_replaced is None else self.is_replaced[rows]
        some.zero_rule = self.zero_rule
        return some

    def __iter__(self) -> Iterator[Any]:
        return iter(self.parts) if self._clr.ndim == 1 else (self[row] for row in range(len(self)))

    def _repr_html_(self) -> str:
        return html_table(f"Composition of {len(self.names)} parts", self.to_frame())

    def __sub__(self, other: "Composition") -> Self:
        return self + -other if isinstance(other, Composition) else NotImplemented

    def __mul__(self, scalar: float) -> Self:
        if not isinstance(scalar, Real):
            return NotImplemented
        return self.from_logs(float(scalar) * self._clr, self.part_labels)

    __rmul__ = __mul__

    def __neg__(self) -> Self:
        return self * -1

    def __eq__(self, other: object) -> bool:
        """Equal, part by part, to within rounding: 1e-12 in every log-ratio."""
        if not isinstance(other, Composition):
            return NotImplemented
        try:
            logs = self._matched(other)
        except InputError:
            return False
        same_shape = self._clr.shape == logs.shape
        return same_shape and np.allclose(self._clr, logs, rtol=1e-12, atol=1e-12)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Any:
        return np.asarray(self.parts, dtype=dtype)

    def __repr__(self) -> str:
        if self.part_labels.names and self._clr.ndim == 1:
            named = zip(self.names, self.parts, strict=True)
            shares = (f"{name!r}: {share:.4g}" for name, share in named)
            return f"Composition({{{', '.join(shares)}}})"
        if self.part_labels.names:
            return f"Composition of {len(self.names)} parts\n{self.to_frame()}"
        parts = np.array2string(self.parts, precision=4, separator=", ", prefix="Composition(")
        return f"Composition({parts})"


def basis_for(rows: Composition, basis: Basis | None) -> FloatArray:
    """The matrix of any basis that `Composition.balances` takes."""
    if isinstance(basis, str) and basis == "principal":
        return principal_balances(rows)
    return as_basis(basis, len(rows.names), rows.part_labels.names)
