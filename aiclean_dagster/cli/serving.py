"""The commands that keep running, and the switch for the AI side."""

import os
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from aiclean_dagster.cli.common import AnyCase, open_home, plain_errors

app = typer.Typer()


class Switch(StrEnum):
    ON = "on"
    OFF = "off"
    STATUS = "status"


def _listen(host: str, port: int, option: str) -> socket.socket:
    from aiclean_dagster.domain.base import Refusal

    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Refusal(
            f"Cannot listen on {host}:{port} ({error.strerror}). Stop what is there, or choose another {option}.",
            f"无法监听 {host}:{port}（{error.strerror}）。请停止占用该端口的程序，或用 {option} 另选端口。",
        ) from None


@contextmanager
def _on_signals(stop: Callable[[], object]) -> Iterator[None]:
    """uvicorn raises a signal again once it has stopped, which by default would leave Dagster running."""
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before = {number: signal.signal(number, lambda *_: stop()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=1, max=65535, help="Of the web page.")] = 8000,
    dagster_port: Annotated[int, typer.Option(min=1, max=65535, help="Of the Dagster UI, on loopback.")] = 3000,
    host: Annotated[str, typer.Option(help="Of the web page; beyond loopback it needs AICLEAN_TOKEN.")] = "127.0.0.1",
) -> None:
    """Serve the web page, the Dagster UI and the daemon, until stopped."""
    with plain_errors():
        import uvicorn

        from aiclean_dagster.defs import serving
        from aiclean_dagster.web.app import create_app
        from aiclean_dagster.web.security import check_bind

        home, dagster_url = open_home(), f"http://{serving.LOOPBACK}:{dagster_port}"
        check_bind(host, home.settings)
        listener = _listen(host, port, "--port")
        _listen(serving.LOOPBACK, dagster_port, "--dagster-port").close()
        config = uvicorn.Config(create_app(home, dagster_url), log_level="warning", timeout_graceful_shutdown=5)
        server = uvicorn.Server(config)

        stop = partial(setattr, server, "should_exit", True)
        with _on_signals(stop), serving.dagster_services(home, dagster_port, on_exit=stop):
            typer.echo(f"The page:  http://{f'[{host}]' if ':' in host else host}:{port}\nDagster:   {dagster_url}")
            server.run([listener])


@app.command()
def worker(
    name: Annotated[str | None, typer.Option(help="To tell it from others on this machine.")] = None,
    runs: Annotated[int, typer.Option(min=1, help="How many runs it takes at a time.")] = 1,
) -> None:
    """Carry out runs from the Celery broker in AICLEAN_BROKER_URL, until stopped."""
    with plain_errors():
        from aiclean_dagster.defs import workers

        workers.work(open_home(), name or f"aiclean-{os.getpid()}", runs)


@app.command()
def ai(switch: Annotated[Switch, typer.Argument(case_sensitive=False)] = Switch.STATUS, case: AnyCase = None) -> None:
    """Turn the AI side on or off. While it is off, only exactly matched sheets load and the others wait."""
    with plain_errors():
        from aiclean_dagster.store import sheets

        home = open_home()
        with home.write() as db:
            if switch != Switch.STATUS:
                sheets.set_switch(db, case or sheets.ALL_CASES, switch == Switch.ON)
            off = sheets.switched_off(db)
    if sheets.ALL_CASES in off:
        typer.echo("The AI side is off for all cases. `aiclean ai on` turns it on.")
    elif case:
        typer.echo(f'The AI side is {"off" if case in off else "on"} for case "{case}".')
    else:
        typer.echo(f"The AI side is on, except for: {', '.join(off)}." if off else "The AI side is on.")
