"""A `Comparer` as the entry ``measurements`` of a model file, and back."""

from dataclasses import asdict

import numpy as np

from evidstat.core.arrays import FloatArray
from evidstat.core.items import Items
from evidstat.core.notices import note
from evidstat.frozen.comparer import Comparer
from evidstat.frozen.file.document import Document, expect, finite
from evidstat.frozen.file.estimator_entries import (
    are_names,
    array_entries,
    arrays_of,
    support_from_entry,
)
from evidstat.io.measurements import Columns
from evidstat.io.values.non_detects import KnownLimits
from evidstat.models.standardizer import standardizer_of
from evidstat.models.two_level.cosine import Cosine
from evidstat.models.two_level.design_lines import DesignLines
from evidstat.models.two_level.estimator import TwoLevel
from evidstat.models.two_level.methods import pair_methods
from evidstat.models.two_level.moments import Moments
from evidstat.models.two_level.population import Population
from evidstat.models.two_level.span import Span
from evidstat.validation.magnitudes import Magnitudes
from evidstat.validation.preparation import TRANSFORMS, Preparation
from evidstat.validation.single_features import SingleFeatures


def to_entry(comparer: Comparer) -> Document:
    two_level, moments = comparer.two_level, comparer.two_level.moments_
    pooled = {f"pooled_{name}": getattr(moments, name) for name in ("mean", "whiten", "between")}
    arrays = two_level.standardizer_.arrays() | pooled | asdict(two_level.population_)
    if moments.span:
        arrays |= {f"span_{name}": array for name, array in asdict(moments.span).items()}
    return comparer.description() | {
        "support": asdict(comparer.support),
        "magnitudes": comparer.magnitudes and asdict(comparer.magnitudes),
        "parameters": array_entries(arrays),
        "check": check_values(comparer),
    }


def from_entry(entry: Document) -> Comparer:
    """Call it inside `damage_reported`."""
    features, transform = entry["features"], entry["transform"]
    roles = (entry["source"], entry["sample"] or "", *features)
    expect(are_names(features) and all(isinstance(name, str) for name in roles), "the features")
    expect(
        transform in (None, *TRANSFORMS) and entry["between"] in pair_methods(),
        "the two-level model",
    )
    shape = (len(features) if transform else 0,)
    limits = finite(entry["detection_limits"], shape, "the detection limits")
    expect(bool((limits > 0).all()), "the detection limits")
    preparation = Preparation(
        Columns(entry["source"], entry["sample"], tuple(features)),
        transform,
        limits,
        finite(entry["had_zeros"], shape, "the detection limits") > 0,
        *_non_detects(entry.get("non_detects"), features),
    )
    by_role, magnitudes = entry.get("replicates_by_role"), entry.get("magnitudes")
    return Comparer(
        preparation,
        _two_level(entry, preparation.terms),
        support_from_entry(entry["support"], len(preparation.terms)),
        float(finite(entry["most_scatter"], (), "the scatter")),
        finite(entry["replicates"], (2, 2), "the replicates").astype(int),
        None if by_role is None else finite(by_role, (2, 2), "the replicates").astype(int),
        None if magnitudes is None else _magnitudes(magnitudes, len(preparation.terms)),
        tuple((int(first), int(second)) for first, second in entry.get("designs", ())),
        _design_lines(entry.get("design_lines")),
        _single_features(entry.get("single_features"), len(features)),
        tuple(map(str, entry.get("within", ()))),
    )


def check_values(comparer: Comparer) -> FloatArray:
    """The LLRs of the mean against itself, and against one deviation within sources above it."""
    two_level, rows = comparer.two_level, np.zeros((2, comparer.two_level.n_features_in_))
    rows[:, two_level.standardizer_.kept] = two_level.mean_
    rows[1, two_level.standardizer_.kept] += two_level.deviations()[0]
    items = Items(rows, np.arange(2))
    return two_level.llrs(items, items, np.zeros(2, dtype=np.intp), np.arange(2))


def _non_detects(
    entry: Document | None, features: list[str]
) -> tuple[KnownLimits, tuple[str, ...]]:
    if entry is None:
        return KnownLimits(), ()
    limits = {name: float(finite(x, (), "a limit")) for name, x in entry["limits"].items()}
    stated, met = tuple(entry["stated"]), tuple(entry["features"])
    are_known = set(stated) <= set(limits) and {*limits, *met} <= set(features)
    expect(are_known and min(limits.values(), default=1) > 0, "the non-detects")
    return KnownLimits(limits, stated), met


def _design_lines(entry: Document | None) -> DesignLines:
    if entry is None:
        return DesignLines()
    shape = len(entry["lines"]), 2
    replicates, lines = (
        finite(entry[key], shape, "the designs") for key in ("replicates", "lines")
    )
    expect(replicates.min() >= 1, "the designs")
    return DesignLines(replicates.astype(int), lines)


def _single_features(entry: Document | None, width: int) -> SingleFeatures | None:
    if entry is None:
        return None
    share = float(finite(entry["share"], (), "the single features"))
    return SingleFeatures(share, finite(entry["decades"], (width,), "the single features"))


def _magnitudes(entry: Document, width: int) -> Magnitudes:
    shapes = {"logged": (width,), "quantiles": (5, width), "reach": (), "decades": ()}
    logged, quantiles, reach, decades = (
        finite(entry[name], shape, "the magnitudes") for name, shape in shapes.items()
    )
    return Magnitudes(logged > 0, quantiles, float(reach), float(decades))


def _two_level(entry: Document, terms: tuple[str, ...]) -> TwoLevel:
    two_level, arrays = TwoLevel(entry["between"], entry["seed"]), arrays_of(entry["parameters"])
    two_level.columns_, two_level.n_features_in_ = terms, len(terms)
    two_level.n_sources_ = int(entry["fitted_sources"])
    two_level.n_rows_ = int(entry["fitted_rows"])
    two_level.standardizer_ = standardizer_of(arrays, len(terms))
    p, axes = len(two_level.features_), len(arrays["pooled_between"])

    def taken(**shapes: tuple[int, ...]) -> list[FloatArray]:
        return [finite(arrays[name], shape, name) for name, shape in shapes.items()]

    mean, whiten, between = taken(pooled_mean=(p,), pooled_whiten=(p, axes), pooled_between=(axes,))
    span = None
    if axes < p:
        span = Span(*taken(span_mean=(p,), span_unit=(p,), span_axes=(p, axes), span_outside=(2,)))
    two_level.moments_ = Moments(mean, whiten, between, span=span)
    if entry["between"] == "cosine":
        two_level.population_ = Cosine(*taken(line=(2,)))
    else:
        (types, count), scales = arrays["centres"].shape[:2], len(arrays["scales"])
        fits = int(finite(arrays.get("fits", 1), (), "the fits"))
        expect(fits > 0 and types % fits == 0, "the fits")
        shapes = {
            "whiten": (types, p, axes),
            "between": (types, axes),
            "centres": (types, count, axes),
            "scales": (scales,),
            "log_shares": (types, scales),
        }
        two_level.population_ = Population(
            **dict(zip(shapes, taken(**shapes), strict=True)), fits=fits
        )
    two_level.notices_ = [note("saved-note", str(text)) for text in entry["notes"]]
    return two_level
