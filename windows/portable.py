"""Build dist/evidstat-VERSION-windows.zip: Python, evidstat and its libraries, which run from any folder.

It runs on Linux, and needs micromamba. Python comes from conda-forge, with Microsoft's runtime.
"""

import io
import json
import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from importlib import metadata, resources
from pathlib import Path

import evidstat

ROOT = Path(__file__).resolve().parents[1]
NAME = f"evidstat-{evidstat.__version__}"
ARCHIVE = ROOT / "dist" / f"{NAME}-windows.zip"
PYTHON = "3.12"
LONGEST_PATH = 150  # Windows allows 260 letters, with the folder that the zip is unpacked into

_NOT_NEEDED = (
    "conda-meta", "Library", "Scripts", "Tools", "bin", "etc", "include", "lib", "libs", "share",
    "Lib/ensurepip", "Lib/idlelib", "Lib/test", "Lib/tkinter", "Lib/site-packages/bin",
    "Lib/site-packages/torch/include", "Lib/site-packages/*.dist-info/licenses",
    "Lib/site-packages/*.dist-info/direct_url.json", "Lib/site-packages/*/**/tests",
    "**/__pycache__", "**/*.pdb", "**/*.lib",
)  # fmt: skip
_LICENCE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_LAUNCHERS = {
    "evidstat.exe": ("t64.exe", "python.exe", "evidstat_cli.main"),
    "evidstat-app.exe": ("w64.exe", "pythonw.exe", "evidstat_cli.launcher"),
}


def main() -> None:
    folder = ROOT / "build" / "portable" / NAME
    shutil.rmtree(folder.parent, ignore_errors=True)
    python = folder / "python"
    install_python(python)
    install_packages(python, str(ROOT))
    (folder / "LICENCES.txt").write_text("".join(_licences(python)), "utf-8", newline="\r\n")
    guide = (ROOT / "windows" / "README.txt").read_text("utf-8")
    (folder / "README.txt").write_text(guide, "utf-8", newline="\r\n")
    _trim(python)
    for name, (stub, interpreter, module) in _LAUNCHERS.items():
        (folder / name).write_bytes(_launcher(stub, interpreter, module))
    longest = max((str(path.relative_to(folder.parent)) for path in folder.rglob("*")), key=len)
    if len(longest) > LONGEST_PATH:
        sys.exit(f"{longest} is too long a path for Windows.")
    shutil.make_archive(str(ARCHIVE.with_suffix("")), "zip", folder.parent)
    print(f"{ARCHIVE.relative_to(ROOT)}: {ARCHIVE.stat().st_size / 1e6:.0f} MB")


def install_python(folder: Path) -> None:
    create = ["micromamba", "create", "--yes", "--quiet", "--always-copy", "--prefix", str(folder)]
    packages = ["--platform", "win-64", "--channel", "conda-forge", f"python={PYTHON}"]
    subprocess.run([*create, *packages], check=True)
    shutil.rmtree(folder / "lib", ignore_errors=True)  # pip, which Windows would confuse with Lib
    for library in (folder / "Library" / "bin").glob("*.dll"):  # where Python's own modules look
        if not ((folder / library.name).exists() or library.name.startswith(("tcl", "tk"))):
            shutil.copyfile(library, folder / "DLLs" / library.name)


def install_packages(python: Path, *requirements: str) -> None:
    """In the versions that the tests run with. PyPI's torch for Windows is the build for the CPU."""
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--link-mode", "copy"]
    platform = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON]
    versions = ["--constraint", str(ROOT / "constraints.txt"), "--reinstall-package", "evidstat"]
    target = ["--python", sys.executable, "--target", str(python / "Lib" / "site-packages")]
    subprocess.run([*install, *platform, *versions, *target, *requirements], check=True)


def _licences(python: Path) -> Iterator[str]:
    """The name, the version and the licence of every part, with the texts that it ships."""
    for record in sorted((python / "conda-meta").glob("*.json")):
        package = json.loads(record.read_bytes())
        if "win-64" in package["subdir"]:
            folder = Path(package["extracted_package_dir"]) / "info" / "licenses"
            files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
            yield _licence(package["name"], package["version"], package["license"], files)
    libraries = metadata.distributions(path=[str(python / "Lib" / "site-packages")])
    for library in sorted(libraries, key=lambda library: library.name.lower()):
        about = library.metadata
        kinds = [text for text in about.get_all("Classifier", []) if text.startswith("License")]
        stated = about.get_all("License-Expression") or about.get_all("License") or kinds
        texts = (f for f in library.files or () if _LICENCE.search(str(f)) and f.suffix != ".py")
        files = [Path(str(library.locate_file(file))) for file in texts]
        yield _licence(library.name, library.version, "; ".join(stated), files)


def _licence(name: str, version: str, kind: str, files: list[Path]) -> str:
    texts = (file.read_text("utf-8", "replace") for file in files)
    return "\n\n".join([f"{'=' * 79}\n{name} {version}: {kind}\n{'=' * 79}", *texts, ""])


def _trim(python: Path) -> None:
    """Remove what only a developer needs, and keep out any other Python on the computer."""
    kept = (
        python / "Lib" / "site-packages" / "numpy" / "_core" / "tests"
    )  # numpy.testing imports it
    for pattern in _NOT_NEEDED:
        for path in set(python.glob(pattern)) - {kept}:
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    paths = python / f"python{PYTHON.replace('.', '')}._pth"
    paths.write_text(".\nDLLs\nLib\nLib\\site-packages\n", "ascii")


def _launcher(stub: str, interpreter: str, module: str) -> bytes:
    """As pip makes one, but it looks for Python beside itself."""
    with zipfile.ZipFile(script := io.BytesIO(), "w") as archive:
        archive.writestr("__main__.py", f"from {module} import main\nmain()\n")
    shebang = f"#!<launcher_dir>\\python\\{interpreter}\r\n".encode()
    return resources.files("distlib").joinpath(stub).read_bytes() + shebang + script.getvalue()


if __name__ == "__main__":
    main()
