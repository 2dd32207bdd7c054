"""What the commands share: options, the home, JSON output, and how errors end a command."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from aiclean_dagster.store.home import Home


def _checked_case(name: str | None) -> str | None:
    from aiclean_dagster.domain.base import Refusal
    from aiclean_dagster.domain.cases import case_name

    try:
        return name if name is None else case_name(name)
    except Refusal as error:
        raise typer.BadParameter(str(error)) from None


Case = Annotated[str, typer.Option("--case", help="The case to work in.", callback=_checked_case)]
AnyCase = Annotated[str | None, typer.Option("--case", help="Only this case.", callback=_checked_case)]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def open_home() -> Home:
    from aiclean_dagster.store.home import Home

    return Home()


def print_json(value: Any) -> None:
    """As UTF-8, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(
        json.dumps(value, ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n"
    )
    sys.stdout.buffer.flush()


@contextmanager
def plain_errors(as_json: bool = False, **known: Any) -> Iterator[None]:
    """End with one plain message and status 1, unless the error is our own bug. `known` goes into the JSON."""
    try:
        yield
    except typer.Exit, typer.Abort, typer.BadParameter:
        raise
    except Exception as error:
        from aiclean_dagster.pipeline.errors import explain

        message = explain(error)
        if as_json:
            print_json(known | {"error": str(message or repr(error))})
        if message is None:
            raise
        typer.echo(f"aiclean: {message}", err=True)
        raise typer.Exit(1) from None
