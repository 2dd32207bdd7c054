"""Scoring a model, and showing what it would be sent."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from aiclean_dagster.cli.common import AsJson, plain_errors, print_json

if TYPE_CHECKING:
    from aiclean_dagster.pipeline.evaluating import Result

app = typer.Typer()

Limit = Annotated[int | None, typer.Option(min=1, help="Only the first so many layouts.")]


@app.command("eval")
def evaluate(limit: Limit = None, as_json: AsJson = False) -> None:
    """Score the configured model on invented layouts. No case data is sent, and nothing is stored."""
    with plain_errors(as_json):
        from aiclean_dagster.domain.settings import Settings
        from aiclean_dagster.pipeline import evaluating

        settings, results = Settings(), []
        for result in evaluating.evaluate(settings, evaluating.golden()[:limit]):
            results.append(result)
            if not as_json:
                typer.echo(f"{result.name:32} {result.outcome:10} {_verdict(result)}")
    totals = evaluating.totals(results)
    if as_json:
        print_json({"model": settings.model, **totals, "cases": [result._asdict() for result in results]})
    else:
        typer.echo(_summary(settings.model, totals))
    raise typer.Exit(1 if totals["with_model"].get("wrong") or totals["asked"] == totals["unusable"] > 0 else 0)


def print_prompts(prompts: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json({"prompts": prompts})
        return
    for prompt in prompts:
        typer.echo(
            f"== {prompt['file']!r}, sheet {prompt['sheet']!r}, block {prompt['block_no']} (this line is not sent)"
        )
        for message in prompt["messages"]:
            typer.echo(f"-- {message['role']}\n{message['content']}")
    if not prompts:
        typer.echo("Nothing would be sent: these files have no layout to ask a model about.")


def _verdict(result: Result) -> str:
    if result.template_right is None:
        return "not asked"
    right = "right" if result.columns_right else "other columns" if result.template_right else "other template"
    return result.failure or right


def _summary(model: str | None, totals: dict[str, Any]) -> str:
    def outcomes(key: str) -> str:
        return ", ".join(f"{count} {outcome}" for outcome, count in totals[key].items())

    return (
        f"\n{model}, asked about {totals['asked']} of {totals['layouts']} layouts\n"
        f"Replies:        {totals['template_right']} with the right template, {totals['columns_right']} of them "
        f"with every column right, {totals['unusable']} unusable\n"
        f"Without it:     {outcomes('without_model')}\n"
        f"With it:        {outcomes('with_model')}\n"
        f"Use:            {totals['calls']} calls, {totals['tokens']:,} tokens (at most {totals['most_tokens']:,} a "
        f"layout), ${totals['cost']:.4f}, {totals['seconds']:.1f} s"
    )
