"""Scores the configured model on the golden set, through the same stages as a run."""

import csv
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

from aiclean_dagster import sheets
from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.binding import Binding, Role
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.settings import Settings
from aiclean_dagster.domain.status import JobStatus, MatchedBy
from aiclean_dagster.match.model_portrait import placed
from aiclean_dagster.pipeline import knowledge
from aiclean_dagster.pipeline.judge import Judge
from aiclean_dagster.pipeline.shelf import Shelf
from aiclean_dagster.pipeline.work import Work
from aiclean_dagster.probe import probe
from aiclean_dagster.store.home import Home

# "settled" is a layout that the score takes, so that it says nothing of the model.
Outcome = Literal["settled", "loaded", "review", "own table", "wrong", "failed"]


class Case(NamedTuple):
    name: str
    # None for a table that no library template should take.
    template: str | None
    # For each column its field, as `amount` or `amount:in`; empty if it has none.
    fields: Sequence[str]
    rows: Sequence[Sequence[str]]


class Result(NamedTuple):
    name: str
    template: str | None
    without_model: Outcome
    outcome: Outcome
    # Of the model's own reply, before any check; None if it was not asked.
    template_right: bool | None
    columns_right: bool | None
    # Why there was no usable reply.
    failure: str | None
    calls: int
    tokens: int
    cost: float
    seconds: float


def golden() -> list[Case]:
    lines = (files(__package__) / "golden.jsonl").read_text(encoding="utf-8").splitlines()
    return [Case(**json.loads(line)) for line in lines]


def evaluate(settings: Settings, cases: Sequence[Case]) -> Iterator[Result]:
    """Judge each case with the built-in library and nothing remembered, without the model and with it."""
    if not settings.model:
        raise Refusal(
            "No model is configured. Set AICLEAN_MODEL, and AICLEAN_API_BASE or AICLEAN_API_KEY as it needs.",
            "尚未配置模型。请设置 AICLEAN_MODEL，并按需设置 AICLEAN_API_BASE 或 AICLEAN_API_KEY。",
        )
    with TemporaryDirectory() as name:
        folder = Path(name)
        home = Home(settings.model_copy(update={"home": folder, "database_url": None}))
        known, shelf = knowledge.recall(home, read_only=True), Shelf(folder)
        plain, helped = Judge(known, shelf), Judge.of(home, known, shelf, read_only=True)
        for case in cases:
            start = _starter(case, folder / "case.csv")
            without, work = start(), start()
            plain.judge([without])
            helped.judge([work])
            yield _result(case, without, work)


def totals(results: Sequence[Result]) -> dict[str, Any]:
    return {
        "layouts": len(results),
        "asked": sum(result.template_right is not None for result in results),
        "template_right": sum(bool(result.template_right) for result in results),
        "columns_right": sum(bool(result.columns_right) for result in results),
        "unusable": sum(bool(result.failure) for result in results),
        "without_model": {"wrong": 0} | Counter(result.without_model for result in results),
        "with_model": {"wrong": 0} | Counter(result.outcome for result in results),
        "most_tokens": max(result.tokens for result in results),
    } | {name: sum(getattr(result, name) for result in results) for name in ("calls", "tokens", "cost", "seconds")}


def _starter(case: Case, path: Path) -> Callable[[], Work]:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(case.rows)
    [grid] = sheets.read(path, path.name)
    block = max(probe(grid), key=lambda one: one.region.last_row - one.region.first_row)
    return lambda: Work(Job(case_id="eval", file_id=0, file_name=case.name), lambda: block, lambda: grid)


def _result(case: Case, without: Work, work: Work) -> Result:
    job, said = work.job, work.advice and work.advice.first
    template_right: bool | None = False if job.model else None
    columns_right = template_right
    if said:
        template_right = said.template == case.template
        columns_right = template_right and _essence(placed(work.table(), said.bindings)) == _expected(case)
    failure = next((finding.text.en for finding in job.findings if finding.code == "model_failed"), None)
    before, after = _outcome(case, without.job), _outcome(case, job)
    usage = job.llm_calls, job.llm_tokens, job.llm_cost, job.llm_seconds
    return Result(case.name, case.template, before, after, template_right, columns_right, failure, *usage)


def _outcome(case: Case, job: Job) -> Outcome:
    """A load is wrong if it has another template, or any column in another field."""
    if job.template and job.matched_by != MatchedBy.LLM:
        return "settled"
    if job.status in (JobStatus.NEED_REVIEW, JobStatus.FAIL) or not job.verdict:
        return "review" if job.question else "failed"
    if not job.template:
        return "own table"
    right = job.template == case.template and _essence(job.verdict.rule.bindings) <= _expected(case)
    return "loaded" if right else "wrong"


def _essence(bindings: Sequence[Binding]) -> set[tuple[str, str]]:
    return {(b.column, b.field if b.role == Role.VALUE else f"{b.field}:{b.role}") for b in bindings if not b.rank}


def _expected(case: Case) -> set[tuple[str, str]]:
    return {(f"c{n}", field) for n, field in enumerate(case.fields, 1) if field}
