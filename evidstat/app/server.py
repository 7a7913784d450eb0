"""``evidstat app``: the pages, served to this computer alone, for as long as the app is open."""

import _thread
import logging
import signal
import socket
import threading
import warnings
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_urlsafe

import filelock
import waitress
from waitress.channel import HTTPChannel

from evidstat.app.folder.laboratory import RUNNING, Laboratory
from evidstat.core.errors import InputError
from evidstat.core.notices import EvidstatWarning
from evidstat.core.signals import ENDINGS, handled
from evidstat.io.writing import writing

USUAL_FOLDER = Path.home() / "evidstat-laboratory"
_LOOPBACK = "127.0.0.1"


def serve(folder: Path, port: int, opens_browser: bool, announce: Callable[[str], object]) -> None:
    """Serve until Ctrl-C or the page's own button. `announce` is given the address first.

    If an app has the folder open already, its address is used, and no second one starts.
    """

    def show(address: str) -> None:
        announce(address)
        if opens_browser:  # a browser in a terminal does not return
            threading.Thread(target=webbrowser.open, args=[address]).start()

    laboratory = Laboratory(folder)
    address_file = laboratory.root / RUNNING / "address"
    with ExitStack() as closing:
        try:
            with writing(folder):
                address_file.parent.mkdir(parents=True, exist_ok=True)
            closing.enter_context(filelock.FileLock(address_file.with_name("lock"), timeout=0))
        except filelock.Timeout:
            return show(_address_in(address_file, folder))
        address_file.unlink(missing_ok=True)
        listener = closing.enter_context(_listening(port))
        laboratory.recover()

        # These load the whole library, which a second start need not wait for.
        from evidstat.app.forms.previews import Reader
        from evidstat.app.guards import guarded_parser
        from evidstat.app.pages.context import Context
        from evidstat.app.runs.runner import Runner
        from evidstat.app.site import MOST_UPLOADED_BYTES, create_site

        runner, token, port = Runner(laboratory), token_urlsafe(32), listener.getsockname()[1]
        closing.callback(runner.close)
        reader = Reader()
        closing.callback(reader.worker.end)
        reader.worker.prepare()
        runner.prepare()
        site = create_site(Context(laboratory, runner, reader, _stop_soon), token, port)
        server = waitress.create_server(
            site,
            sockets=[listener],
            threads=8,
            max_request_body_size=MOST_UPLOADED_BYTES,
            ident="evidstat",
        )
        parser = {"parser_class": guarded_parser(token, port)}
        server.channel_class = type("GuardedChannel", (HTTPChannel,), parser)
        logging.getLogger("waitress").setLevel(logging.ERROR)
        warnings.simplefilter("ignore", EvidstatWarning)  # the pages show them
        address = f"http://{_LOOPBACK}:{port}/?token={token}"
        address_file.touch(0o600)
        closing.callback(address_file.unlink, missing_ok=True)
        address_file.write_text(address, encoding="ascii")
        show(address)
        with handled(ENDINGS, signal.default_int_handler):
            server.run()  # it takes Ctrl-C as the word to stop


@contextmanager
def _listening(port: int) -> Iterator[socket.socket]:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = f"Cannot listen on port {port}: {error.strerror}."
        raise InputError(cause, "Choose another port, or leave it out.") from None
    with listener:
        yield listener


def _address_in(file: Path, folder: Path) -> str:
    with suppress(OSError, ValueError):
        if (address := file.read_text(encoding="ascii")).startswith(f"http://{_LOOPBACK}:"):
            return address
    cause = f"Another evidstat is starting on {folder}, or someone else has it open."
    raise InputError(cause, "Wait for its page, or close it first.")


def _stop_soon() -> None:
    """Once the page that says so has been sent."""
    threading.Timer(0.5, _thread.interrupt_main, [signal.SIGTERM]).start()
