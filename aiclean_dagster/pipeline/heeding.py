"""What a model's advice comes to for the blocks of one layout: a business table, a question, or only a name."""

from collections.abc import Sequence

import pyarrow.compute as pc

from aiclean_dagster.domain.advice import Advice, Proposal
from aiclean_dagster.domain.base import Finding, Text, say
from aiclean_dagster.domain.binding import Binding, Match
from aiclean_dagster.domain.decision import OWN_TABLE, Answers, Decision, Option, Question
from aiclean_dagster.domain.layout import FlatTable
from aiclean_dagster.domain.status import MatchedBy
from aiclean_dagster.match import Matcher, remember
from aiclean_dagster.match.model_evidence import Evidence, Weighed
from aiclean_dagster.match.model_portrait import keyed, odd_places, placed
from aiclean_dagster.match.scoring import Scorer
from aiclean_dagster.pipeline.knowledge import Knowledge
from aiclean_dagster.pipeline.work import Work, guarded
from aiclean_dagster.verify import Task, verify

_UNITS = {-2: "分", 3: "千元", 4: "万元"}
_GROUPED = r"^(\S+|\w{1,4}( \w{1,4}){1,8})$"
_UNSUPPORTED = say("the file's headers and figures cannot confirm it", "文件的表头和数据不足以证实")
_UNSTEADY = say("a second question did not get the same answer", "再次询问未得到相同的回答")
_RESCALED = say("it takes the amounts to be in a unit that the file does not state", "它认为金额使用了文件未注明的单位")


def note(work: Work, code: str, en: str, zh: str) -> None:
    work.job.findings += (Finding(code=code, text=say(en, zh)),)


class Heeder:
    def __init__(self, knowledge: Knowledge, matcher: Matcher) -> None:
        self._knowledge, self._matcher = knowledge, matcher
        self._scorer = Scorer(list(knowledge.library.values()), ())

    def stands(self, table: FlatTable, proposal: Proposal) -> bool:
        """Whether it names a library template, and nothing in the block speaks against it."""
        return proposal.template in self._knowledge.library and not self._weigh(table, proposal).objection

    def faults(self, table: FlatTable, proposal: Proposal) -> str:
        """What the checks and the gates find, by field; a question's own text is no use, since it quotes cells."""
        if proposal.template not in self._knowledge.library:
            return ""
        if objection := self._weigh(table, proposal).objection:
            return objection.en
        target, bindings = self._knowledge.library[proposal.template], placed(table, proposal.bindings)
        [verified] = verify([Task(table, target, bindings, (), Answers(), {})])
        failed = (gate for gate in verified.verdict.gates if not gate.passed)
        return "; ".join(
            f"{gate.name} of {gate.field or 'rows'} is {gate.value:.2g}, limit {gate.limit:g}" for gate in failed
        )

    def heed(self, works: Sequence[Work], advice: Advice) -> None:
        """What one block proves of a layout holds for the others, as it would in a later batch."""
        if advice.first.template not in self._knowledge.library:
            for work in works:
                self._as_own_table(work, advice.first)
            return
        weighed: list[tuple[Work, Weighed]] = []
        for work in works:
            with guarded(work):
                weighed.append((work, self._weigh(work.table(), advice.first)))
        proving = next(((work, one) for work, one in weighed if one.lasting and not work.skip), None)
        shared = proving and remember(proving[0].table(), _match(proving[0], bindings=proving[1].bindings))
        for work, one in weighed:
            with guarded(work):
                if shared and not one.objection:
                    one = Weighed(None, placed(work.table(), shared), lasting=True)
                self._conclude(work, advice, one)

    def _weigh(self, table: FlatTable, proposal: Proposal) -> Weighed:
        template = self._knowledge.library[proposal.template or ""]
        return Evidence(self._scorer, template, table).weigh(placed(table, proposal.bindings))

    def _conclude(self, work: Work, advice: Advice, weighed: Weighed) -> None:
        first, second = advice.first, advice.second
        if weighed.objection:
            self._overrule(work, first, weighed.objection)
        elif second and second.template != first.template:
            self._overrule(work, first, _UNSTEADY)
        elif not second or not second.reads_like(first):
            self._ask(work, [first, second] if second and self.stands(work.table(), second) else [first], _UNSTEADY)
        elif _rescales(work.table(), first):
            self._ask(work, [first, first.model_copy(update={"unit_power": 0})], _RESCALED)
        elif weighed.bindings:
            self._accept(work, first, weighed)
        else:
            self._ask(work, [first], _UNSUPPORTED)
        work.question = _row_question(work, first) or work.question

    def _accept(self, work: Work, proposal: Proposal, weighed: Weighed) -> None:
        table = work.table()
        match = self._matcher.decided(table, proposal.template, weighed.bindings)
        # With no fingerprint, neither a rule nor an alias is learned, and each block has to prove itself.
        lasting = {} if weighed.lasting else {"fingerprint": None}
        work.job.match = match.model_copy(update={"matched_by": MatchedBy.LLM, **lasting})
        used = {binding.column for binding in weighed.bindings}
        work.hints = tuple(hint for hint in proposal.hints if _is_grouped(table, weighed.bindings, hint.field))
        if left := [binding for binding in placed(table, proposal.bindings) if binding.column not in used]:
            pairs = _pairs(table, left)
            note(
                work,
                "model_unconfirmed",
                f"The model also proposed {pairs}. Nothing in the file confirms that, so those cells are in `extra`; "
                "review the job to bind them.",
                f"模型还建议：{pairs}。文件中没有可证实的依据，这些单元格保存在 extra 中；"
                "如需对应到字段，请复核该任务。",
            )

    def _overrule(self, work: Work, proposal: Proposal, why: Text) -> None:
        name = proposal.template
        note(work, "model_overruled", f"The model proposed {name}, but {why.en}.", f"模型建议使用 {name}，但{why.zh}。")

    def _ask(self, work: Work, proposals: Sequence[Proposal], why: Text) -> None:
        table, template = work.table(), self._knowledge.library[proposals[0].template or ""]
        en, zh = template.label_en or template.name, template.label
        own = Option(label=say("A table of its own", "单独建表"), decision=Decision(template=OWN_TABLE))
        work.question = Question(
            code="model_proposal",
            text=say(
                f'The model reads this sheet as "{en}", but {why.en}. Check its columns before they load.',
                f"模型认为此表是“{zh}”，但{why.zh}。请核对各列后再入库。",
            ),
            options=(*(_option(table, proposal, say(en, zh)) for proposal in proposals), own),
        )

    def _as_own_table(self, work: Work, proposal: Proposal) -> None:
        """A new table takes the model's name and category. Rows never join an earlier table on its word."""
        with guarded(work):
            draft, twin = _match(work).learned, self._knowledge.learned.get(proposal.template or "")
            work.question = _row_question(work, proposal)
            if not draft or draft.id is not None:
                return
            category = twin.template.category if twin else proposal.category
            named = {"label": proposal.label or draft.label, "category": category or draft.category}
            work.job.match = _match(work, learned=draft.model_copy(update=named))
            if twin:
                note(
                    work,
                    "model_twin",
                    f"The model takes this for the same kind of table as {proposal.template}. If it is, merge the two.",
                    f"模型认为此表与 {proposal.template} 属于同一类。如确实如此，可合并两者。",
                )


def _match(work: Work, **changes: object) -> Match:
    assert work.job.match
    return work.job.match.model_copy(update=changes)


def _is_grouped(table: FlatTable, bindings: Sequence[Binding], field: str) -> bool:
    """Whether the field's spaces only part short groups, as in an IBAN. Others may part two numbers."""
    columns = [table.rows[binding.column] for binding in bindings if binding.field == field]
    return bool(columns) and all(pc.all(pc.match_substring_regex(cells, _GROUPED)).as_py() for cells in columns)


def _rescales(table: FlatTable, proposal: Proposal) -> bool:
    """A unit that the file states is applied by the rule, whatever the model says."""
    columns = keyed(table)
    stated = table.layout.unit or any(columns[binding.column].unit for binding in proposal.bindings)
    return bool(proposal.unit_power) and not stated


def _pairs(table: FlatTable, bindings: Sequence[Binding]) -> str:
    labels = {column.name: column.label or column.name for column in table.layout.columns}
    return ", ".join(f"{labels[b.column]} → {b.field}{f' ({b.role})' * (b.role != 'value')}" for b in bindings)


def _option(table: FlatTable, proposal: Proposal, name: Text) -> Option:
    bindings = placed(table, proposal.bindings)
    unit = _UNITS[proposal.unit_power] if _rescales(table, proposal) else None
    pairs = _pairs(table, bindings)
    label = say(
        f"{name.en}{f', in {unit}' * bool(unit)}: {pairs}", f"{name.zh}{f'（单位：{unit}）' * bool(unit)}：{pairs}"
    )
    return Option(
        label=label, decision=Decision(template=proposal.template, bindings=bindings, answers=Answers(unit=unit))
    )


def _row_question(work: Work, proposal: Proposal) -> Question | None:
    """Rows are never left out on a model's word, and it is heard only about rows that do differ from the rest."""
    if work.decision.region or (proposal.header_at is None and not proposal.not_data):
        return None
    table, region, at = work.table(), work.block().region, proposal.header_at
    odd, row_nos = odd_places(table), table.rows["row_no"]
    if at is not None and at >= 0 and set(range(at + 1)) <= set(odd):
        row = row_nos[at].as_py()
        changed = region.model_copy(update={"first_row": row, "header_rows": (row,)})
        claim = say(
            f"Row {row} is the header, and what is above it is not data", f"第 {row} 行才是表头，其上各行不是数据"
        )
    elif rows := tuple(sorted({row_nos[place].as_py() for place in proposal.not_data if place in odd})):
        changed, listed = region.model_copy(update={"drop_rows": rows}), ", ".join(map(str, rows))
        claim = say(f"Row {listed} is not data", f"第 {listed} 行不是数据")
    else:
        return None
    return Question(
        code="model_rows",
        text=say(f'The model says: "{claim.en}". Is it right?', f"模型认为：{claim.zh}。是否正确？"),
        options=(
            Option(label=claim, decision=Decision(region=changed)),
            Option(label=say("Keep the rows as they are", "保持各行不变"), decision=Decision(region=region)),
        ),
    )
