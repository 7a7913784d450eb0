"""Run the tests on the Windows build of Python, under Wine. Any arguments go to pytest.

It needs Debian's wine and wine64. Wine shows code pages, paths, launchers and missing POSIX calls, but it has
no virus scanner and no console.
"""

import io
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import portable

BUILD = portable.ROOT / "build" / "wine"
PREFIX = BUILD / "prefix"
_SWITCHED_OFF = (
    "mscoree",
    "mshtml",
    "wbemprox",
    "winebrowser.exe",
    "winedbg.exe",
    "winemenubuilder.exe",
)
# Wine's own lacks functions that NumPy calls, and crashes on torch's C++ exceptions.
_RUNTIME = "ucrtbase", "vcruntime140", "vcruntime140_1", "msvcp140", "concrt140"
ENVIRONMENT = os.environ | {
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    "LANG": "C.UTF-8",  # for Linux's file names; the programs still see code page 1252
    "WINEDLLOVERRIDES": f"{','.join(_SWITCHED_OFF)}=;{','.join(_RUNTIME)}=n,b",
    "KMP_AFFINITY": "disabled",  # or torch's OpenMP stops with error 179
}


def main(*arguments: str) -> int:
    python = BUILD / "python"
    if not (python / "python.exe").exists():
        portable.install_python(python)
    packages = python / "Lib" / "site-packages"
    portable.install_packages(python, f"{portable.ROOT}[dev]")
    for installed in "evidstat", "evidstat_cli":  # the tests are of the checkout
        shutil.rmtree(packages / installed)
    lines = [
        windows_path(portable.ROOT),
        windows_path(portable.ROOT / "cli"),
        "import _winapi; del _winapi.CopyFile2",  # Wine lacks it, and shutil.copy2 would call it
    ]
    (packages / "checkout.pth").write_text("\n".join(lines), "utf-8")
    ENVIRONMENT["OMP_NUM_THREADS"] = "1"
    if data := os.environ.get("EVIDSTAT_DATA"):
        ENVIRONMENT["EVIDSTAT_DATA"] = windows_path(Path(data))
    pytest = ["-m", "pytest", "--numprocesses", "2", "--dist", "worksteal", "-q"]
    pytest += ["-k", "not test_a_cluster", *arguments]  # Dask waits for ever on Wine's clock
    with running():
        return run(python / "python.exe", *pytest, folder=portable.ROOT, output=sys.stdout.buffer)


@contextmanager
def running() -> Iterator[None]:
    try:
        _make_prefix()
        yield
    finally:
        subprocess.run(["wineserver", "--kill"], env=ENVIRONMENT, check=False)


def output_of(*command: object, folder: Path = BUILD) -> tuple[int, str]:
    status = run(*command, folder=folder, output=(output := io.BytesIO()))
    return status, output.getvalue().decode(errors="replace")


def run(*command: object, folder: Path, output: BinaryIO) -> int:
    """Output goes through a pipe, which Wine's services may hold open after the program has ended."""
    process = subprocess.Popen(
        ["wine", *map(str, command)],
        cwd=folder,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
    )

    def copy() -> None:
        assert process.stdout
        with process.stdout:
            while part := process.stdout.read(4096):
                output.write(part)
                output.flush()

    (copying := threading.Thread(target=copy, daemon=True)).start()
    status = process.wait()
    copying.join(1)
    return status


def _make_prefix() -> None:
    """Wine 8 lacks the library from which Rust's programs take their random numbers."""
    library = PREFIX / "drive_c" / "windows" / "system32" / "bcryptprimitives.dll"
    if library.exists():
        return
    BUILD.mkdir(parents=True, exist_ok=True)
    for command in ("wineboot", "--init"), ("winecfg", "-v", "win10"):
        if (ending := output_of(*command))[0]:
            sys.exit(f"Wine could not be set up: {ending[1]}")
    exports = BUILD / "bcryptprimitives.def"
    exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n", "ascii")
    subprocess.run(
        ["ld", "-m", "i386pep", "--shared", "-e", "0", "-o", library, exports], check=True
    )


def windows_path(path: Path) -> str:
    drive_c, path = PREFIX / "drive_c", path.resolve()
    whole = f"C:/{path.relative_to(drive_c)}" if path.is_relative_to(drive_c) else f"Z:{path}"
    return whole.replace("/", "\\")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
