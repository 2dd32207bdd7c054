"""Learned tables that are nearly the same: finding them, and making them one."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import combinations, count
from typing import NamedTuple

import sqlalchemy as sa

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.names import normalise
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.domain.template import Field, LearnedTemplate
from aiclean_dagster.pipeline import catalog, opening, queries
from aiclean_dagster.pipeline.batch import Batch, open_batch
from aiclean_dagster.store import casefile, jobs, learned, rules
from aiclean_dagster.store.home import Home
from aiclean_dagster.store.learned import Learned

_LEAST_SIMILARITY = 0.6


class Suggestion(NamedTuple):
    source: LearnedTemplate
    into: LearnedTemplate
    # The share of their headers that the two have in common.
    similarity: float


def _key(field: Field) -> tuple[str, str | None]:
    return normalise(field.label), field.unit


def suggestions(home: Home) -> list[Suggestion]:
    """Pairs that share most of their headers and their unit, the closest first. The newer would join the older."""
    stored = catalog.learned_templates(home)
    keys = [{_key(field) for field in template.fields if field.label} for template in stored]
    holders = defaultdict(list)
    for n, template in enumerate(stored):
        for key in keys[n]:
            holders[template.unit, key].append(n)
    shared = Counter(pair for group in holders.values() for pair in combinations(group, 2))
    found = [Suggestion(stored[b], stored[a], n / len(keys[a] | keys[b])) for (a, b), n in shared.items() if n > 1]
    return sorted((one for one in found if one.similarity >= _LEAST_SIMILARITY), key=lambda one: -one.similarity)


def merge(
    home: Home, source_table: str, into_table: str, same: Mapping[str, str] = {}, wait_seconds: float | None = None
) -> list[Job]:
    """Load the source's sheets into the other table, verified afresh, and return the new jobs.

    Columns join where their headers are equal or `same` pairs them; the rest are added.
    The source goes once it is empty.
    """
    with catalog.held(home, [source_table, into_table], wait_seconds) as cases:
        with home.lock("templates"), home.write() as db:
            source, into = learned.get(db, source_table), learned.get(db, into_table)
            loaded = jobs.find(db, table_name=source_table, status=JobStatus.SUCCESS)
            _refuse_unlike(source.template, into.template, loaded)
            rules.redirect(db, source_table, into_table, _join_fields(db, source, into, same))
            again = [opening.request(db, job, rematch=True) for job in loaded]
        moved = []
        for case in cases:
            if sheet_ids := list({job.sheet_id or 0 for job in again if job.case_id == case}):
                batch_id = open_batch(home, case, sheet_ids)
                Batch(home, batch_id).run()
                moved += queries.outcome(home, batch_id, [job for job in again if job.case_id == case])[1]
        _retire(home, source.template, cases)
    return moved


def _refuse_unlike(source: LearnedTemplate, into: LearnedTemplate, loaded: list[Job]) -> None:
    if source.id == into.id:
        raise Refusal("Name two different tables.", "请指定两张不同的表。")
    if source.unit != into.unit:
        raise Refusal(
            f"{source.name} and {into.name} are in different units ({source.unit or 'none'}, {into.unit or 'none'}).",
            f"{source.name} 与 {into.name} 的单位不同（{source.unit or '无'}、{into.unit or '无'}）。",
        )
    if any(job.header_md5 is None for job in loaded):
        raise Refusal(
            f"{source.name} has no headers to join its columns by.", f"{source.name} 没有表头，无法对应各列。"
        )


def _join_fields(db: sa.Connection, source: Learned, into: Learned, same: Mapping[str, str]) -> dict[str, str]:
    """Give `into` a version with a place for every source field, and return those places."""
    paired = {_named(source.template, a).name: _named(into.template, b) for a, b in same.items()}
    free = [field for field in into.template.fields if field not in paired.values()]
    fields = list(into.template.fields)
    places: dict[str, str] = {}
    for field in source.template.fields:
        twin = paired.get(field.name) or next((one for one in free if field.label and _key(one) == _key(field)), None)
        if twin and (twin.unit != field.unit or twin.name in places.values()):
            raise Refusal(
                f'"{field.label}" cannot join "{twin.label}": its unit differs, or another column joins it.',
                f"“{field.label}”不能并入“{twin.label}”：单位不同，或已有其他列并入。",
            )
        if twin is None:
            names = (f"{field.name}_{n}" if n > 1 else field.name for n in count(1))
            twin = field.model_copy(update={"name": next(n for n in names if all(f.name != n for f in fields))})
            fields.append(twin)
        free = [one for one in free if one is not twin]
        places[field.name] = twin.name
    if added := {field.name for field in fields[len(into.template.fields) :]}:
        learned.set_version(db, into.template.id or 0, into.template.ver + 1, fields, into.open_fields | added)
    return places


def _named(template: LearnedTemplate, name: str) -> Field:
    for field in template.fields:
        if name in (field.name, field.label):
            return field
    raise Refusal(f'{template.name} has no column "{name}".', f"{template.name} 没有“{name}”列。")


def _retire(home: Home, source: LearnedTemplate, cases: list[str]) -> None:
    with home.read() as db:
        if JobStatus.SUCCESS in jobs.count(db, table_name=source.name):
            return
    for case in cases:
        with casefile.open_case(home, case, write=True) as case_db:
            casefile.drop_table(case_db, source.name)
    with home.write() as db:
        learned.delete(db, source.id or 0)
