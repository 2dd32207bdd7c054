"""The model's part in a batch: which layouts it is asked about, once each, and what is remembered of it."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial

from aiclean_dagster.domain.advice import Advice
from aiclean_dagster.domain.base import fault
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.names import digest
from aiclean_dagster.domain.status import TemplateStatus, Tier
from aiclean_dagster.llm.client import Client, Meter, ModelError
from aiclean_dagster.match import Matcher
from aiclean_dagster.match.model_portrait import keyed, portray
from aiclean_dagster.match.model_prompt import Prompt
from aiclean_dagster.match.model_shortlist import Shortlist
from aiclean_dagster.pipeline.asking import Conversation
from aiclean_dagster.pipeline.heeding import Heeder, note
from aiclean_dagster.pipeline.knowledge import Knowledge
from aiclean_dagster.pipeline.nearness import EmbeddingIndex
from aiclean_dagster.pipeline.work import Work
from aiclean_dagster.store import advice as stored_advice
from aiclean_dagster.store.home import Home


class Consultant:
    """It takes blocks that the fingerprint and the score have seen. With `read_only` it stores nothing."""

    def __init__(self, home: Home, knowledge: Knowledge, *, read_only: bool = False) -> None:
        self._home, self._knowledge, self._read_only = home, knowledge, read_only
        self._settings = home.settings
        self._client = Client(self._settings)

    def consult(self, works: Sequence[Work], matcher: Matcher) -> None:
        layouts = self._open_layouts(works)
        if not layouts:
            return
        heeder, known = Heeder(self._knowledge, matcher), self._remembered(layouts)
        new = _new(layouts, known)
        index = self._index(list(new.values())) if new else None
        with ThreadPoolExecutor(self._settings.model_concurrency) as pool:
            asked = {key: pool.submit(self._ask, group, heeder, index) for key, group in new.items()}
            try:
                for key, group in layouts.items():
                    if advice := asked[key].result() if key in asked else known.get(key):
                        self._keep(key, advice, group)
                        heeder.heed(group, advice)
            finally:
                pool.shutdown(cancel_futures=True)

    def prompts(self, works: Sequence[Work]) -> list[tuple[Job, Prompt]]:
        """The first prompt of each layout that would be asked about. Nothing is sent, so no index ranks it."""
        layouts = self._open_layouts(works)
        samples = map(_fullest, _new(layouts, self._remembered(layouts)).values())
        return [(work.job, self._prompt(work, None, Meter())) for work in samples]

    def _open_layouts(self, works: Sequence[Work]) -> dict[str, list[Work]]:
        """The blocks that nothing else has settled, by layout. Another model or library makes it a new question."""
        library = self._knowledge.library.values()
        asker = digest([self._settings.model or "", *sorted(f"{t.name}.{f.name}" for t in library for f in t.fields)])
        layouts = defaultdict(list)
        for work in filter(self._is_unsettled, works):
            assert work.job.match
            layouts[digest([asker, work.job.match.fingerprint or _outline(work)])].append(work)
        return layouts

    def _is_unsettled(self, work: Work) -> bool:
        match, decision = work.job.match, work.decision
        if not work.open or not match or not match.learned or decision.template or decision.bindings is not None:
            return False
        waits = work.block().question or match.learned.status == TemplateStatus.OFFLINE
        return not waits and match.fingerprint not in self._knowledge.rules

    def _remembered(self, layouts: dict[str, list[Work]]) -> dict[str, Advice]:
        if not self._home.exists:
            return {}
        with self._home.read() as db:
            return stored_advice.in_force(db, list(layouts))

    def _keep(self, key: str, advice: Advice, works: Sequence[Work]) -> None:
        for work in works:
            work.advice, work.job.model = advice, self._settings.model
        if not self._read_only:
            with self._home.write() as db:
                stored_advice.add(db, key, advice, [work.job.id for work in works])

    @cached_property
    def _shortlist(self) -> Shortlist:
        learned = [one.template for one in self._knowledge.learned.values()]
        online = [template for template in learned if template.status == TemplateStatus.ONLINE]
        return Shortlist([*self._knowledge.library.values(), *online])

    def _index(self, groups: Sequence[Sequence[Work]]) -> EmbeddingIndex | None:
        if not self._settings.embedding_model:
            return None
        templates = list(self._shortlist.templates.values())
        try:
            # A client of its own, so that a failing embedding server does not stop the questions.
            return EmbeddingIndex(self._home, Client(self._settings), templates, read_only=self._read_only)
        except ModelError as error:
            for group in groups:
                _note_no_index(group[0], error)
            return None

    def _prompt(self, work: Work, index: EmbeddingIndex | None, meter: Meter) -> Prompt:
        table, match, in_full = work.table(), work.job.match, self._settings.model_full_headers
        assert match
        portrait, nearness = portray(table, in_full), {}
        try:
            nearness = index.nearness(portrait.gist, meter) if index and portrait.gist.strip() else {}
        except ModelError as error:
            _note_no_index(work, error)
        labels = [column.label for column in keyed(table).values()]
        return Prompt.of(portrait, self._shortlist.ranked(labels, match, nearness), in_full)

    def _ask(self, works: Sequence[Work], heeder: Heeder, index: EmbeddingIndex | None) -> Advice | None:
        """One layout's advice, charged to its first job. Whatever goes wrong, its blocks go on without."""
        work, meter, job = _fullest(works), Meter(), works[0].job
        try:
            table = work.table()
            repair = self._settings.model_repair and work.job.match and work.job.match.tier == Tier.WEAK
            talk = Conversation(self._client, self._prompt(work, index, meter), meter)
            return talk.advice(partial(heeder.stands, table), partial(heeder.faults, table) if repair else None)
        except Exception as error:
            why = error.text if isinstance(error, ModelError) else fault(error)
            for one in works:
                note(one, "model_failed", f"Judged without the model: {why.en}.", f"未使用模型判断：{why.zh}。")
            return None
        finally:
            job.model, job.llm_calls, job.llm_tokens = self._settings.model, meter.calls, meter.tokens
            job.llm_cost, job.llm_seconds = meter.cost, meter.seconds


def _new(layouts: dict[str, list[Work]], known: dict[str, Advice]) -> dict[str, list[Work]]:
    """The layouts to ask about. A header with no rows has nothing to load, nor to check an answer by."""
    return {key: works for key, works in layouts.items() if key not in known and not _fullest(works).skip}


def _fullest(works: Sequence[Work]) -> Work:
    return max(works, key=lambda work: work.cells)


def _outline(work: Work) -> str:
    """Stands for the layout of a block with no header: what each of its columns holds."""
    return repr([list(keyed(work.table())), [header.content.value for header in work.block().headers]])


def _note_no_index(work: Work, error: ModelError) -> None:
    why = error.text
    note(
        work,
        "embedding_failed",
        f"Shortlisted without the embedding model: {why.en}.",
        f"未使用向量模型筛选模板：{why.zh}。",
    )
