"""Judging: from a probed block to a conclusion about it. Nothing is stored here."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.binding import Match
from aiclean_dagster.domain.decision import OWN_TABLE, Decision, Option, Question
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.layout import FlatTable, Layout
from aiclean_dagster.domain.rule import Verified
from aiclean_dagster.domain.status import Exit, JobStatus, MatchedBy, TemplateStatus, Tier
from aiclean_dagster.domain.template import LearnedTemplate, Template
from aiclean_dagster.match import Matcher
from aiclean_dagster.pipeline.knowledge import Knowledge
from aiclean_dagster.pipeline.shelf import Shelf
from aiclean_dagster.pipeline.work import Work, guarded, waves
from aiclean_dagster.store.home import Home
from aiclean_dagster.structure import straighten
from aiclean_dagster.verify import Task, verify

_NO_ROWS = say("The table has a header and no rows.", "表格只有表头，没有数据行。")
_WAVE_CELLS = 1_000_000


class Judge:
    """Each stage takes all of a batch's blocks. A block that is still open after `verify` is fit to land."""

    def __init__(self, knowledge: Knowledge, shelf: Shelf) -> None:
        self.knowledge = knowledge
        self.shelf = shelf
        self.matcher = knowledge.matcher()
        self._consult: Callable[[Sequence[Work], Matcher], None] | None = None

    @classmethod
    def of(cls, home: Home, knowledge: Knowledge, shelf: Shelf, *, read_only: bool = False) -> Self:
        """A judge that consults the home's model, if one is configured."""
        judge = cls(knowledge, shelf)
        if home.settings.model:
            from aiclean_dagster.pipeline.consulting import Consultant

            judge._consult = Consultant(home, knowledge, read_only=read_only).consult
        return judge

    def judge(self, works: Sequence[Work]) -> None:
        for stage in (self.structure, self.match, self.rule, self.verify):
            stage(works)

    def structure(self, works: Sequence[Work]) -> None:
        _in_waves(self._straighten, works)

    def _straighten(self, wave: Sequence[Work]) -> None:
        for work in wave:
            with guarded(work):
                block = work.block()
                table = straighten(work.grid(), block)
                work.table = self.shelf.put(table)
                work.cells = len(table.rows) * table.rows.num_columns
                work.is_table, work.skip = not block.skip, block.skip or (None if len(table.rows) else _NO_ROWS)
                job = work.job
                job.block, job.layout, job.findings = block, table.layout, block.findings
                job.rows_read, job.rows_set_aside = table.rows_read, len(table.set_aside)

    def match(self, works: Sequence[Work]) -> None:
        for work in _tables(works):
            with guarded(work):
                decision = work.decision
                if decision.template or decision.bindings is not None:
                    work.job.match = self.matcher.decided(work.table(), decision.template, decision.bindings)
                else:
                    work.job.match = self.matcher.match(work.table())
        if self._consult:
            self._consult(_tables(works), self.matcher)

    def rule(self, works: Sequence[Work]) -> None:
        """Settle what each rule is made from: the target, and the hints remembered for the layout."""
        for work in _tables(works):
            job, match = work.job, _match(work)
            job.tier, job.confidence, job.header_md5 = match.tier, match.confidence, match.fingerprint
            job.matched_by = MatchedBy.REVIEW if job.decision else match.matched_by
            job.template = match.template if match.tier == Tier.STRONG else None
            job.findings += match.findings
            work.target = self.knowledge.library[job.template] if job.template else match.learned
            if match.matched_by == MatchedBy.FINGERPRINT and match.fingerprint in self.knowledge.rules:
                work.hints = self.knowledge.rules[match.fingerprint].hints

    def verify(self, works: Sequence[Work]) -> None:
        _in_waves(self._verify_together, _tables(works))

    def _verify_together(self, wave: Sequence[Work]) -> None:
        """A fault in one block becomes that block's question; only one of the machine fails them all."""
        results = []
        with guarded(*wave):
            tasks = [self.task(work) for work in wave]
            results = list(zip(wave, tasks, verify(tasks), strict=True))
        for work, task, verified in results:
            with guarded(work):
                self._conclude(work, task.table, verified)

    def task(self, work: Work) -> Task:
        match, target = _match(work), work.target
        assert target
        return Task(
            table=work.table(),
            target=target,
            bindings=match.bindings,
            constants=match.constants,
            decided=work.decision.answers,
            remembered=self.knowledge.answers.get(match.fingerprint or "", {}),
            open_fields=self._open_fields(target),
            hints=work.hints,
        )

    def _open_fields(self, target: Template) -> frozenset[str]:
        """The fields whose type this block is free to set."""
        if not isinstance(target, LearnedTemplate):
            return frozenset()
        stored = self.knowledge.learned.get(target.name)
        settled = {field.name for field in stored.template.fields} - stored.open_fields if stored else set()
        return frozenset(field.name for field in target.fields) - settled

    def _conclude(self, work: Work, table: FlatTable, verified: Verified) -> None:
        job, verdict = work.job, verified.verdict
        work.verified = self.shelf.put(verified)
        job.verdict, job.reports, job.source = verdict, verdict.columns, verdict.rule.source
        job.findings += verdict.findings
        job.question = table.block.question or (None if work.skip else self._doubt(work) or verdict.question)
        if job.question:
            job.status, job.reason, job.rows_set_aside = JobStatus.NEED_REVIEW, job.question.text, 0
        elif not work.skip:
            assert work.target
            job.exit, job.table_name = _exit(job, table.layout), work.target.name or None
            job.rows_loaded, job.rows_rejected = len(verified.rows), len(verified.rejected)

    def _doubt(self, work: Work) -> Question | None:
        """Why the match alone holds the block back, if it does."""
        target = work.target
        if work.question:
            return work.question
        if rivals := _match(work).rivals:
            return self._choice(
                "template", "More than one template fits. Which is it?", "有多个模板都符合，请选择一个。", rivals
            )
        if isinstance(target, LearnedTemplate) and target.status == TemplateStatus.OFFLINE:
            return Question(
                code="offline",
                text=say(
                    f'This sheet belongs in "{target.label}" ({target.name}), which is offline. Put that template '
                    "online and approve the sheet, or choose a library template.",
                    f"此表属于已下线的“{target.label}”（{target.name}）。请先将该模板上线再确认，或改选标准模板。",
                ),
            )
        return None

    def _choice(self, code: str, en: str, zh: str, names: Sequence[str]) -> Question:
        templates = [self.knowledge.library[name] for name in names]
        options = [
            Option(label=say(t.label_en or t.name, t.label), decision=Decision(template=t.name)) for t in templates
        ]
        own = Option(label=say("A table of its own", "单独建表"), decision=Decision(template=OWN_TABLE))
        return Question(code=code, text=say(en, zh), options=(*options, own))


def _in_waves(stage: Callable[[Sequence[Work]], None], works: Sequence[Work]) -> None:
    """Arrow and NumPy release the interpreter's lock, so two waves go through a stage at a time."""
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(stage, waves(works, _WAVE_CELLS)))


def _tables(works: Sequence[Work]) -> list[Work]:
    return [work for work in works if work.open and work.is_table]


def _match(work: Work) -> Match:
    assert work.job.match
    return work.job.match


def _exit(job: Job, layout: Layout) -> Exit:
    if job.tier == Tier.STRONG:
        return Exit.A2 if layout.reshaped else Exit.A
    return Exit.A3 if job.tier == Tier.WEAK else Exit.B
