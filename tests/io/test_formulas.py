"""A workbook's formula counts by its stored value, and one that has none is named."""

import zipfile

import openpyxl
import pytest

import evidstat as es
from support import read

pytestmark = pytest.mark.usefixtures("here")


def workbook(stored="<v />", is_calculated=False):
    """openpyxl stores no value. Excel stores one, and XlsxWriter stores 0 and asks for a calculation."""
    book = openpyxl.Workbook()
    book.active.append(["label", "distance", "score"])
    for n in range(2, 10):
        book.active.append([("target", "nontarget")[n % 2], n / 7, f"=B{n}*2"])
    book.calculation.fullCalcOnLoad = not is_calculated
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("f.xlsx", "w") as changed:
        for name in plain.namelist():
            part = plain.read(name).decode().replace("<v></v>", "<v />").replace("<v/>", "<v />")
            changed.writestr(name, part.replace("<v />", stored))
    return "f.xlsx"


@pytest.mark.parametrize("stored", ["", "<v/>", "<v></v>", "<v>0</v>"])
def test_a_formula_with_no_value_is_named(stored):
    with pytest.raises(
        es.InputError, match="row 2, column 'score': the formula has no stored value"
    ):
        read(workbook(stored), drop_missing=True)
    assert read("f.xlsx", ignore="score").roles.scores == ("distance",)


@pytest.mark.parametrize(("value", "is_calculated"), [(0, True), (1.5, True), (1.5, False)])
def test_a_stored_value_is_read(value, is_calculated):
    trials = read(workbook(f"<v>{value}</v>", is_calculated), score=["score", "distance"])
    assert trials.scores[:, 0].tolist() == [value] * 8
