"""The `aiclean` command. Commands import what they need when they run, so that the light ones start at once."""

import gc
import os

import typer

from aiclean_dagster.cli import cases, cleaning, listing, model, reviewing, serving, templates

app = typer.Typer(
    name="aiclean",
    help="Turn messy spreadsheets into verified tables.",
    no_args_is_help=True,
    add_completion=False,
    # A traceback with local variables would print case data.
    pretty_exceptions_enable=False,
)
for module in (cleaning, reviewing, listing, serving, cases, templates, model):
    app.add_typer(module.app)


def main() -> None:
    # What the imports allocate all lives on, and the default threshold has the collector walk it again and again.
    gc.set_threshold(200_000, 20, 20)
    # No matrix is ever multiplied, and each of NumPy's threads for that would spin as it starts.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Once glibc has freed a block this large, it reuses the memory of smaller arrays instead of mapping it anew.
    bytes(31 * 2**20)
    try:
        app()
    finally:
        # Spares the interpreter a last collection as it ends.
        gc.freeze()
