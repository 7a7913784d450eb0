"""Faults that Windows gives, injected here."""

import errno
import os
from pathlib import Path

import pytest

import evidstat as es
from evidstat.io.writing import write_atomically
from support import EXAMPLE

SAVE = ("calibrate", EXAMPLE, "--methods", "lda", "--bootstrap", 0, "--no-report", "--save")


@pytest.mark.parametrize("code", [errno.EPERM, errno.EINVAL, errno.ENOTSUP])
def test_saving_needs_no_hard_links(cli, here, monkeypatch, code):
    def link(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "link", link)
    cli(*SAVE, "m.json")
    assert es.load("m.json").classes_.tolist() == ["target", "nontarget"]
    assert [path.name for path in here.iterdir()] == ["m.json"]


def test_a_file_that_appears_meanwhile_stays(here, monkeypatch):
    def link(_, path):
        Path(path).write_text("theirs", encoding="utf-8")
        raise OSError(errno.EINVAL, "Incorrect function")

    monkeypatch.setattr(os, "link", link)
    with pytest.raises(es.InputError, match="exists already"):
        write_atomically(Path("m.json"), b"ours", force=False)
    assert Path("m.json").read_text("utf-8") == "theirs"


def test_a_missing_drive(cli, monkeypatch):
    monkeypatch.setattr(Path, "exists", lambda *_, **__: False)
    assert "there is no drive" in cli(*SAVE, "m.json", status=2).stderr
