"""``evidstat-app``: the app from a double click, with no terminal. A folder can be dropped on it.

Whatever would go to a terminal goes to a log, and a failure to start is shown in the browser.
"""

import html
import sys
import tempfile
import traceback
import webbrowser
from contextlib import redirect_stderr, redirect_stdout
from datetime import datetime
from pathlib import Path

LOG = "evidstat-app.log"


def main() -> None:
    log = Path.home() / LOG
    try:
        with (
            log.open("a", buffering=1, encoding="utf-8", errors="backslashreplace") as stream,
            redirect_stdout(stream),
            redirect_stderr(stream),
        ):
            _serve()
    except Exception as error:
        _show(f"{error} The log is {log}.")
        sys.exit(2)


def _serve() -> None:
    """The address holds the app's key, so it is not logged."""
    print(f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S}: starting on Python {sys.version}")
    try:
        from evidstat.app.server import (
            USUAL_FOLDER,
            serve,
        )  # here, since a library may fail to load

        serve(Path(sys.argv[1]) if sys.argv[1:] else USUAL_FOLDER, 0, True, lambda address: None)
    except Exception:
        traceback.print_exc()
        raise


def _show(message: str) -> None:
    page = f'<meta charset="utf-8"><h1>evidstat could not start</h1><p>{html.escape(message)}'
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".html", delete=False) as file:
        file.write(page)
    webbrowser.open(Path(file.name).as_uri())


if __name__ == "__main__":
    main()
