"""Which flags hold of which LRs, and so which LRs are withheld."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evidstat.case.comparison_lrs import Comparisons
from evidstat.case.flag_rules import FLAGS, MEAN_FLAGS, NONE, NOTE, WITHOUT_LR, Flag
from evidstat.case.mean_lrs import Averaging, Means
from evidstat.case.wording.about import About
from evidstat.core.arrays import BoolArray
from evidstat.core.errors import quoted
from evidstat.core.notices import Notice, note, warning


@dataclass(frozen=True)
class RaisedFlags:
    """Each flag with the rows of `lrs` of which it holds. One whose code is `overruled` withholds nothing."""

    lrs: Comparisons | Means
    rows: dict[Flag, BoolArray]
    overruled: Collection[str] = ()

    @classmethod
    def of(
        cls, lrs: Comparisons | Means, rows: dict[Flag, BoolArray], overruled: Collection[str]
    ) -> "RaisedFlags":
        """Nothing is said of the value of an LR that is withheld."""
        rows = _without_milder(rows)
        is_stated = ~cls(lrs, rows, overruled).is_withheld()
        rows |= {flag: held & is_stated for flag, held in rows.items() if flag.tells_the_lr}
        return cls(lrs, {flag: held for flag, held in rows.items() if held.any()}, overruled)

    @classmethod
    def on(cls, comparisons: Comparisons, overruled: Collection[str] = ()) -> "RaisedFlags":
        rows = {flag: np.broadcast_to(flag.test(comparisons), len(comparisons)) for flag in FLAGS}
        return cls.of(comparisons, rows, overruled)

    def averaged(self, averaging: Averaging) -> "RaisedFlags":
        """A mean has the flags of its parts, but a note on a part's range only if that part counts.

        It has the notes on limits only of a comparison that is alone in it.
        """
        means = Means(self.lrs, averaging)
        is_leading = averaging.leading(self.lrs.llr)
        is_alone = (averaging.sizes == 1)[averaging.mean] & isinstance(self.lrs, Comparisons)
        rows = {
            flag: averaging.any(
                held & (is_alone if flag.column == "bounded" else is_leading)
                if flag.consequence is NOTE and flag.column
                else held
            )
            for flag, held in self.rows.items()
            if flag not in MEAN_FLAGS
        }
        rows |= {flag: np.broadcast_to(flag.test(means), len(means)) for flag in MEAN_FLAGS}
        return self.of(means, rows, self.overruled)

    def of_the_means(self) -> "RaisedFlags":
        """Without the flags that the means have from their parts."""
        return replace(self, rows={f: rows for f, rows in self.rows.items() if f in MEAN_FLAGS})

    def of_each_row(self) -> list[tuple[Flag, ...]]:
        flags: list[tuple[Flag, ...]] = [()] * len(self.lrs)
        for flag, rows in self.rows.items():
            for row in np.flatnonzero(rows).tolist():
                flags[row] += (flag,)
        return flags

    def column(self, name: str) -> BoolArray:
        return self._any(flag for flag in self.rows if flag.column == name)

    def is_withheld(self) -> BoolArray:
        return self._any(self._withholding())

    def withheld_codes(self) -> list[str]:
        """For each row, the codes that withhold its LR, with spaces between them."""
        codes = np.full(len(self.lrs), "", dtype=object)
        for code in dict.fromkeys(flag.code for flag in self._withholding()):
            rows = self._any(flag for flag in self._withholding() if flag.code == code)
            codes[rows] += f" {code}"
        return [text.lstrip() for text in codes]

    def notices(self, described: Callable[[BoolArray], str]) -> Iterator[Notice]:
        """One for each code and consequence. `described` puts the flagged rows into words."""
        comparisons = self.lrs.comparisons
        for (code, consequence), flag in {(f.code, f.consequence): f for f in self.rows}.items():
            rows = self._any(f for f in self.rows if (f.code, f.consequence) == (code, consequence))
            if consequence is NONE or not rows.any():
                continue
            sentence = flag.said_of(comparisons.pairs, About(), partial(quoted, width=200))
            is_general = flag.table == "statement" or rows.all()
            place = "" if is_general else f" This concerns {described(rows)}."
            text = flag.summary.format(rows=described(rows)) or sentence + place
            advice = flag.advice(comparisons) if callable(flag.advice) else flag.advice
            if flag in self._withholding():
                text = f"Withheld. {text}"
                despite = f'`--despite "{code}=REASON"` states the LR regardless.'
                cures = flag.remedy, advice, "" if flag in WITHOUT_LR else despite
                advice = " ".join(filter(None, cures))
            yield (note if consequence is NOTE else warning)(code, text, advice)

    def _withholding(self) -> list[Flag]:
        return [flag for flag in self.rows if flag.withholds and flag.code not in self.overruled]

    def _any(self, flags: Iterable[Flag]) -> BoolArray:
        rows = np.zeros(len(self.lrs), dtype=bool)
        for flag in flags:
            rows |= self.rows[flag]
        return rows


def _without_milder(rows: dict[Flag, BoolArray]) -> dict[Flag, BoolArray]:
    """The flags that hold of some row.

    One that withholds silences the others of its code, and a row that has no LR gets no other flag.
    """
    has_lr = ~np.any([rows[flag] for flag in WITHOUT_LR if flag in rows], axis=0)
    rows = {flag: held if flag in WITHOUT_LR else held & has_lr for flag, held in rows.items()}
    for grave in [flag for flag in rows if flag.withholds]:
        for mild in (flag for flag in rows if flag.code == grave.code and not flag.withholds):
            rows[mild] = rows[mild] & ~rows[grave]
    return {flag: held for flag, held in rows.items() if held.any()}


def withholding_codes() -> list[str]:
    """Those that can be overruled. A comparison that failed has no LR to state."""
    return list(
        dict.fromkeys(flag.code for flag in FLAGS if flag.withholds and flag not in WITHOUT_LR)
    )
