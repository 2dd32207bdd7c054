"""What a batch teaches before it loads: learned templates and their versions, and rules by layout."""

from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.binding import LearnedAlias
from aiclean_dagster.domain.rule import Verdict
from aiclean_dagster.domain.status import MatchedBy
from aiclean_dagster.domain.template import Field, LearnedTemplate
from aiclean_dagster.match import remember
from aiclean_dagster.pipeline.work import Work, guarded
from aiclean_dagster.store import learned, rules
from aiclean_dagster.store.fields import widened
from aiclean_dagster.store.learned import Learned


def needed_fields(verdict: Verdict | None) -> dict[str, Field]:
    """The fields that the block has values for, typed as those values need."""
    assert verdict
    filled = {report.field for report in verdict.columns if report.filled}
    return {field.name: field for field in verdict.rule.fields if field.name in filled}


def learn_templates(db: sa.Connection, works: Sequence[Work]) -> None:
    """Give each exit-B block a stored template that can hold it, making a template or a version where needed."""
    groups = defaultdict(list)
    for work in works:
        assert isinstance(work.target, LearnedTemplate)
        groups[work.target.header_md5].append(work)
    stored = {one.template.header_md5: one for one in learned.find(db, header_md5=list(groups))}
    for header_md5, group in groups.items():
        template = _fit(db, stored.get(header_md5), group)
        for work in group:
            if work.open:
                work.target, work.job.table_name = template, template.name


def _fit(db: sa.Connection, stored: Learned | None, group: Sequence[Work]) -> LearnedTemplate:
    fields = {field.name: field for field in stored.template.fields} if stored else {}
    open_fields = set(stored.open_fields) if stored else set()
    for work in group:
        with guarded(work):
            _take(work, fields, open_fields)
    if stored and (tuple(fields.values()), open_fields) == (stored.template.fields, stored.open_fields):
        return stored.template
    draft, layout = group[0].target, group[0].table().layout
    assert isinstance(draft, LearnedTemplate)
    template_id = (stored and stored.template.id) or learned.add(db, draft, [step.op for step in layout.operations])
    learned.set_version(db, template_id, stored.template.ver + 1 if stored else 1, list(fields.values()), open_fields)
    return learned.get(db, learned.table_name(template_id)).template


def _take(work: Work, fields: dict[str, Field], open_fields: set[str]) -> None:
    """Add the block's fields to a template's, and widen those that it shares."""
    assert work.target
    needed = needed_fields(work.verified().verdict)
    if any(fields.get(field.name, field).label != field.label for field in work.target.fields):
        raise Refusal(
            "Another run changed this sheet's learned table in the meantime. Run the file again.",
            "其他任务在此期间修改了这张自学习表。请重新运行该文件。",
        )
    for field in work.target.fields:
        if field.name not in fields:
            fields[field.name] = field
            open_fields.add(field.name)
    for name, field in needed.items():
        fields[name] = field if name in open_fields else widened(fields[name], field)
        open_fields.discard(name)


def learn_rules(db: sa.Connection, works: Sequence[Work]) -> None:
    """Give each block the rule of its layout, storing a new version if it reads the layout in a new way."""
    in_force = rules.in_force(db)
    for work in works:
        job = work.job
        if job.header_md5 is None:
            job.rule_ver = 1
            continue
        rule, current = _rule_of(work), in_force.get(job.header_md5)
        if current is None or not current.reads_like(rule) or rule.reviewed > current.reviewed:
            current = in_force[job.header_md5] = rules.add(db, rule)
        job.rule_id, job.rule_ver = current.id, current.ver


def _rule_of(work: Work) -> rules.StoredRule:
    job = work.job
    assert job.header_md5 and job.table_name and job.match
    reviewed = work.decision.template is not None or work.decision.bindings is not None
    aliases = _aliases(work) if reviewed or job.match.matched_by == MatchedBy.LLM else ()
    return rules.StoredRule(
        job.header_md5, job.table_name, remember(work.table(), job.match), work.hints, aliases, reviewed
    )


def _aliases(work: Work) -> tuple[LearnedAlias, ...]:
    """The headers that fed a library template, as names for its fields in other layouts."""
    job = work.job
    labels = {column.name: column.label for column in work.table().layout.columns}
    return tuple(
        LearnedAlias(template=job.template, field=binding.field, role=binding.role, label=labels[binding.column])
        for binding in work.verified().verdict.rule.bindings
        if job.template and labels.get(binding.column) and not binding.rank
    )
