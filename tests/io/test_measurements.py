import numpy as np
import pandas as pd
import pytest

from evidstat.io.measurements import Columns, read_measurements
from evidstat.workflows.options import InspectOptions
from support import codes_of, measurement_frame, refused, saved

ITEM, PIECE = np.repeat(np.arange(60), 4), np.tile(np.arange(4), 60)
RNG = np.random.default_rng(0)


def read(data, stated=None, **options):
    return read_measurements(
        data, InspectOptions(**options).reading(), stated or Columns(), "first"
    )


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    "ids",
    [
        np.arange(240) + 1,
        PIECE,
        PIECE // 2 + 1,
        100 * ITEM + PIECE,
        ITEM + (PIECE + 1) / 10,
        np.arange(240) // 2,
        40_000 + np.cumsum(RNG.integers(1, 50, 240)),
        np.where(PIECE > ITEM % 3, 2, 1),
        ITEM % 7,
        (ITEM % 7) / 3,
        np.ones(240),
    ],
)
def test_an_id_under_any_name_is_no_feature(ids, shuffled):
    frame = measurement_frame().assign(Scherbe=ids)
    found = read(frame.sample(frac=1, random_state=0) if shuffled else frame)
    assert (found.columns.features, found.ignored) == (("K", "L", "M"), ("Scherbe",))
    assert "'Scherbe'" in found.table.notices[0].text


@pytest.mark.parametrize(
    "values",
    [
        RNG.poisson(RNG.uniform(50, 500, 60)[ITEM]),
        (1000 * RNG.permutation(60)[ITEM] + RNG.normal(0, 3, 240)).round(),
        RNG.poisson(RNG.uniform(0, 2, 60)[ITEM]),
        (RNG.normal(20, 5, 60)[ITEM] + RNG.normal(0, 0.6, 240)).round(),
        (1.518 + RNG.normal(0, 4e-3, 60)[ITEM] + RNG.normal(0, 1e-5, 240)).round(5),
    ],
)
def test_counts_and_coarse_measurements_are_features(values):
    found = read(measurement_frame().assign(Q=values))
    assert found.columns.features == ("K", "L", "M", "Q")
    assert ("whole-number-features" in codes_of(found.table)) == (values % 1 == 0).all()


def test_times_are_no_features_and_uncertainties_are_named():
    times = 45_000.25 + RNG.permutation(60)[ITEM] + PIECE * RNG.uniform(0.01, 0.012, 240)
    others = {
        "Acquired": times,
        "Total": RNG.random(240),
        "K RSD%": RNG.random(240),
        "Date": times[::-1],
    }
    found = read(measurement_frame().assign(**others))
    assert found.ignored == ("Acquired", "Date")
    assert "'Total', 'K RSD%' may be totals" in found.table.notices[-1].text


def test_a_row_that_is_called_a_mean_is_refused():
    frame = measurement_frame().assign(Replicate=["1", "2", "Mean", "SD"] * 60)
    with refused(r'row 3.*--where "Replicate!=Mean,SD"'):
        read(frame)
    assert len(read(frame, where="Replicate!=Mean,SD").values) == 120


def test_a_spreadsheet_from_the_continent_reads_alike(here):
    frame = measurement_frame().rename(columns={"item": "Probe"})
    frame.to_csv("de.csv", sep=";", decimal=",", encoding="utf-16")
    frame.to_excel("de.xlsx", index=False)
    for data in ("de.csv", "de.xlsx"):
        assert np.array_equal(read(data, Columns("Probe")).values, frame[["K", "L", "M"]])
    assert read("de.csv").columns.source == "Probe"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("g0,<-2,1.5,1.5", r"line 242, column 'K': '<-2' gives no detection limit above zero"),
        ("g0,1.5,n.d.,1.5", "column 'L': 'n.d.'.*non-detect.*--detection-limit"),
        ("g0,1.5,<3 ppm,1.5", "column 'L': '<3 ppm' is not a number"),
        ("g0,1.5,-inf,1.5", "line 242, column 'L': -inf is no measurement"),
        ("g0,1.5,,1.5", "--drop-missing"),
        (",1.5,1.5,1.5", "the source is empty"),
    ],
)
def test_bad_cells_are_named(here, line, message):
    file = saved(measurement_frame().to_csv(index=False) + line)
    with refused(message):
        read(file)


def test_rows_are_dropped_or_chosen_with_a_note():
    frame = measurement_frame().assign(lab=np.where(ITEM < 50, "a", "b"))
    frame.loc[0, "K"] = np.nan
    found = read(frame, drop_missing=True, where="lab=a")
    assert found.values.shape == (199, 3)
    assert codes_of(found.table) == {"rows-dropped", "rows-selected"}


def test_a_feature_that_is_mostly_words_is_not_lost_in_silence():
    frame = measurement_frame()
    frame["Pb"] = pd.Series(frame.K.astype(str)).where(ITEM < 10, "ND")
    assert "feature-mostly-text" in codes_of(read(frame).table, "warning")
