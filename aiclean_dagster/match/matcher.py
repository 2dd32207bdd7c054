"""Chooses a block's template and bindings, cheapest way first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from aiclean_dagster.domain.base import Refusal, say
from aiclean_dagster.domain.binding import Binding, Candidate, KnownLayout, LearnedAlias, Match, Role
from aiclean_dagster.domain.decision import OWN_TABLE
from aiclean_dagster.domain.layout import Column, FlatTable, Layout
from aiclean_dagster.domain.status import MatchedBy, Tier
from aiclean_dagster.domain.template import FieldType, LearnedTemplate, Template
from aiclean_dagster.match import learned as learning
from aiclean_dagster.match.constants import CaptionReader
from aiclean_dagster.match.exact import ExactIndex
from aiclean_dagster.match.headerless import infer_labels
from aiclean_dagster.match.options import Ask
from aiclean_dagster.match.replay import bindable, fingerprint_of, recall
from aiclean_dagster.match.scoring import Fit, Heading, Scorer
from aiclean_dagster.match.witness import Says, Witness, kind_of

_CANDIDATES = 5
_TIE = 0.0005
_EXACT = say("The header is the field's own label.", "表头与字段名称完全一致。")
_INFERRED = say(
    "The column has no header; its values and the running balance show what it is.",
    "该列没有表头，依据取值和余额的连续变动判定。",
)


class _Memo(NamedTuple):
    """A match, and all that was asked about the values on the way to it."""

    answers: dict[tuple[str, str | None], Says]
    match: Match


class Matcher:
    """Matches blocks against the library and the learned templates. It never calls a model, and stores nothing."""

    def __init__(
        self,
        library: Sequence[Template],
        learned: Sequence[LearnedTemplate],
        known: Mapping[str, KnownLayout],
        aliases: Sequence[LearnedAlias] = (),
    ) -> None:
        self._library = {template.name: template for template in library}
        self._pool = learning.LearnedPool(learned)
        self._known = known
        self._scorer = Scorer(library, aliases)
        self._captions = {template.name: CaptionReader(template) for template in library}
        self._memos: dict[tuple[object, ...], list[_Memo]] = defaultdict(list)

    @cached_property
    def _exact(self) -> ExactIndex:
        return ExactIndex(list(self._library.values()))

    def exact(self, labels: Sequence[str]) -> Template | None:
        """The template whose own labels these are: all of its required fields, and at least half of all."""
        found = self._exact.find(labels)
        return found[0] if found else None

    def match(self, table: FlatTable) -> Match:
        """The block's target and bindings: by exact header, else by fingerprint, else by score."""
        witness = Witness(table)
        heading = self._heading(table)
        if any(column.label for column in table.layout.columns if column.source_cols):
            match = self._remembered(table.layout, heading, witness)
        else:
            match = self._headerless(table, heading, witness)
        return self._for_block(match, table)

    def decided(self, table: FlatTable, template: str | None, bindings: Sequence[Binding] | None) -> Match:
        """The match that a person chose: a library template or OWN_TABLE, and bindings. None leaves a part open."""
        match = self.match(table)
        columns = bindable(table.layout)
        if template == OWN_TABLE and match.tier == Tier.STRONG:
            match = self._own_table(table.layout, match.fingerprint or learning.content_md5(table), [])
        elif template not in (None, OWN_TABLE) and (template, Tier.STRONG) != (match.template, match.tier):
            target = self._library_template(template or "")
            best = self._scorer.bindings(target, columns, Witness(table).says)
            match = Match(tier=Tier.STRONG, fingerprint=match.fingerprint, template=target.name, bindings=best)
        if bindings is not None:
            _check(bindings, match.learned or self._library[match.template or ""], columns)
            match = match.model_copy(update={"bindings": tuple(bindings)})
        chosen = {"matched_by": MatchedBy.REVIEW, "confidence": 1, "rivals": (), "constants": ()}
        return self._for_block(match.model_copy(update=chosen), table)

    def _library_template(self, name: str) -> Template:
        if name not in self._library:
            raise Refusal(
                f'The library has no template "{name}". `aiclean templates list` shows those that it has.',
                f"标准库中没有模板“{name}”。可用 aiclean templates list 查看现有模板。",
            )
        return self._library[name]

    def _heading(self, table: FlatTable) -> Heading:
        return self._scorer.heading(table.block.title or "", tuple(caption.label for caption in table.block.captions))

    def _for_block(self, match: Match, table: FlatTable) -> Match:
        """Add what belongs to this block and not to its layout: its constants, or its title."""
        if match.learned:
            return match.model_copy(update={"learned": learning.titled(match.learned, table.block.title)})
        bound = {binding.field for binding in match.bindings}
        constants = self._captions[match.template or ""].constants(table.block.captions, bound)
        return match.model_copy(update={"constants": constants})

    def _remembered(self, layout: Layout, heading: Heading, witness: Witness) -> Match:
        """A layout is matched again only if its values answer some question differently."""
        memos = self._memos[heading, layout.unit, *((c.name, c.label, c.unit, c.aside) for c in layout.columns)]
        for memo in memos:
            if all(witness.says(*question) == answer for question, answer in memo.answers.items()):
                return memo.match
        answers: dict[tuple[str, str | None], Says] = {}

        def ask(column: str, kind: str | None) -> Says:
            if (column, kind) not in answers:
                answers[column, kind] = witness.says(column, kind)
            return answers[column, kind]

        memos.append(_Memo(answers, self._by_header(layout, heading, ask)))
        return memos[-1].match

    def _by_header(self, layout: Layout, heading: Heading, ask: Ask) -> Match:
        columns, md5 = bindable(layout), fingerprint_of(layout) or ""
        known = self._known.get(md5)
        reviewed = bool(known and known.reviewed)
        if reviewed and (match := self._replayed(layout, md5, heading, ask)):
            return match
        if found := self._exact.find([column.label for column in columns]):
            pairs = zip(columns, found[1], strict=True)
            bindings = tuple(Binding(field=field.name, column=column.name, evidence=_EXACT) for column, field in pairs)
            return _strong(md5, found[0], bindings, MatchedBy.EXACT)
        if known and known.table in self._library and (match := self._replayed(layout, md5, heading, ask)):
            return match
        fits = self._scorer.fits(columns, heading, ask)
        return _scored(md5, fits) or self._own_table(layout, md5, fits)

    def _replayed(self, layout: Layout, md5: str, heading: Heading, ask: Ask) -> Match | None:
        """The layout as it was read before, unless its table is gone or, unreviewed, this block is something else."""
        known = self._known[md5]
        if known.table in self._pool.by_name:
            match = self._own_table(layout, md5, [])
            kept = match.learned and recall(known, match.learned, bindable(layout))
            return match.model_copy(update={"bindings": kept or match.bindings})
        template = self._library.get(known.table)
        bindings = template and recall(known, template, bindable(layout))
        if not template or not bindings:
            return None
        if not known.reviewed and (self._scorer.ruled_out(template, heading) or _denied(template, bindings, ask)):
            return None
        return _strong(md5, template, bindings, MatchedBy.FINGERPRINT)

    def _headerless(self, table: FlatTable, heading: Heading, witness: Witness) -> Match:
        columns = bindable(table.layout)
        labels = infer_labels(table, columns, witness)
        named = [
            column.model_copy(update={"label": labels[column.name]}) for column in columns if column.name in labels
        ]
        if match := _scored(None, self._scorer.fits(named, heading, witness.says)):
            bindings = tuple(binding.model_copy(update={"evidence": _INFERRED}) for binding in match.bindings)
            return match.model_copy(update={"bindings": bindings})
        return self._own_table(table.layout, learning.content_md5(table), [])

    def _own_table(self, layout: Layout, md5: str, fits: Sequence[Fit]) -> Match:
        """Exit B, or A3: the learned table that has this layout or nearly, else a new one."""
        columns, unit = bindable(layout), layout.unit and layout.unit.name
        known = self._known.get(md5)
        same = (known and self._pool.by_name.get(known.table)) or self._pool.by_md5.get(md5)
        stored = same or self._pool.extended(columns, unit)
        best = next((fit for fit in fits if fit.tier == Tier.WEAK), None)
        if stored:
            target = self._pool.take(stored, columns)
        else:
            target = learning.draft(columns, md5, unit, best and best.template)
            target = target.model_copy(update={"confidence": round(best.score, 3) if best else 0})
        resembled = target.resembles if target.resembles in self._library else None
        return Match(
            tier=Tier.WEAK if resembled else Tier.NONE,
            fingerprint=fingerprint_of(layout),
            matched_by=MatchedBy.FINGERPRINT if same else MatchedBy.SCORE if stored or best else None,
            confidence=target.confidence,
            template=resembled,
            learned=target,
            bindings=learning.own_bindings(target, columns),
            candidates=_candidates(fits),
        )


def _strong(md5: str | None, template: Template, bindings: tuple[Binding, ...], how: MatchedBy) -> Match:
    return Match(
        tier=Tier.STRONG, fingerprint=md5, matched_by=how, confidence=1, template=template.name, bindings=bindings
    )


def _scored(md5: str | None, fits: Sequence[Fit]) -> Match | None:
    strong = [fit for fit in fits if fit.tier == Tier.STRONG]
    if not strong:
        return None
    best = strong[0]
    tied = tuple(fit.template.name for fit in strong if best.score - fit.score < _TIE)
    details = {"confidence": round(best.score, 3), "candidates": _candidates(fits), "rivals": tied * (len(tied) > 1)}
    return _strong(md5, best.template, best.bindings, MatchedBy.SCORE).model_copy(update=details)


def _candidates(fits: Sequence[Fit]) -> tuple[Candidate, ...]:
    return tuple(Candidate(template=fit.template.name, score=round(fit.score, 3)) for fit in fits[:_CANDIDATES])


def _denied(template: Template, bindings: Sequence[Binding], ask: Ask) -> bool:
    """Whether the values deny a binding that the template cannot do without."""
    for binding in bindings:
        field = template.field(binding.field)
        vital = field.required and field.type != FieldType.DIRECTION
        checked = vital and binding.role not in (Role.TIME, Role.PART) and not binding.rank
        if checked and ask(binding.column, kind_of(field)) == Says.NO:
            return True
    return False


def _check(bindings: Sequence[Binding], target: Template, columns: Sequence[Column]) -> None:
    fields, names = [field.name for field in target.fields], [column.name for column in columns]
    for binding in bindings:
        if binding.field not in fields:
            raise Refusal(
                f'"{target.label}" has no field "{binding.field}". Choose among: {", ".join(fields)}.',
                f"“{target.label}”没有字段 {binding.field}。可选字段：{'、'.join(fields)}。",
            )
        if binding.column not in names:
            raise Refusal(
                f'The table has no column "{binding.column}". Choose among: {", ".join(names)}.',
                f"表格中没有 {binding.column} 列。可选的列：{'、'.join(names)}。",
            )
