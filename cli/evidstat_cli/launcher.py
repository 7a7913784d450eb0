"""``evidstat-app``: the app from a double click, with no terminal. A folder can be dropped on it."""

import html
import sys
import tempfile
import webbrowser
from pathlib import Path

from evidstat.core.errors import InputError


def main() -> None:
    from evidstat.app.server import USUAL_FOLDER, serve

    try:
        serve(Path(sys.argv[1]) if sys.argv[1:] else USUAL_FOLDER, 0, True, print)
    except (InputError, OSError) as error:  # there may be no terminal to say it in
        page = (
            f'<meta charset="utf-8"><h1>evidstat could not start</h1><p>{html.escape(str(error))}'
        )
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", suffix=".html", delete=False
        ) as file:
            file.write(page)
        webbrowser.open(Path(file.name).as_uri())
        sys.exit(2)
