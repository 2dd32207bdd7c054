"""Chooses a block's template and bindings, cheapest way first."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial

from aiclean_dagster.domain.base import Refusal, say
from aiclean_dagster.domain.binding import Binding, Candidate, KnownLayout, LearnedAlias, Match
from aiclean_dagster.domain.decision import OWN_TABLE
from aiclean_dagster.domain.layout import Column, FlatTable, Layout
from aiclean_dagster.domain.status import MatchedBy, Tier
from aiclean_dagster.domain.template import LearnedTemplate, Template
from aiclean_dagster.match.constants import CaptionReader, currency_of
from aiclean_dagster.match.drafts import content_md5, titled
from aiclean_dagster.match.exact import ExactIndex
from aiclean_dagster.match.headerless import infer_labels, may_be_a_book
from aiclean_dagster.match.learned import LearnedPool, own_bindings
from aiclean_dagster.match.memo import Memo
from aiclean_dagster.match.options import Ask
from aiclean_dagster.match.replay import bindable, denied, fingerprint_of, has_header, recall, unit_of
from aiclean_dagster.match.scoring import Fit, Heading, Scorer
from aiclean_dagster.match.weights import bank_words
from aiclean_dagster.match.whose import with_other_party
from aiclean_dagster.match.witness import Witness

_CANDIDATES = 5
# With fewer unread headers than this, the language is known and the table is simply of another kind.
_FEWEST_SILENT = 3
_TIE = 0.0005
_EXACT = say("The header is the field's own label.", "表头与字段名称完全一致。")
_INFERRED = say("Its values and the running balance show what it is.", "依据该列的取值和余额的连续变动判定。")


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
        self._pool = LearnedPool(learned)
        self._known = known
        self._scorer = Scorer(library, aliases)
        self._captions = {template.name: CaptionReader(template) for template in library}
        self._memo = Memo()

    @cached_property
    def _exact(self) -> ExactIndex:
        return ExactIndex(list(self._library.values()))

    def warm_up(self) -> None:
        """Build the index of names now rather than at the first match. Later matchers share most of it."""
        self._scorer.index.claims("")

    def exact(self, labels: Sequence[str]) -> Template | None:
        """The template whose own labels these are: all of its required fields, and at least half of all."""
        found = self._exact.find(labels)
        return found[0] if found else None

    def match(self, table: FlatTable) -> Match:
        """The block's target and bindings: by exact header, else by fingerprint, else by score."""
        layout, block, witness = table.layout, table.block, Witness(table)
        heading = self._scorer.heading(block.title or "", tuple(caption.label for caption in block.captions))
        if not has_header(layout):
            match = self._by_arithmetic(table, heading, witness) or self._own_table(layout, content_md5(table))
            return self._for_block(match, table)
        key = heading, layout.unit, *((one.name, one.label, one.unit, one.aside) for one in layout.columns)
        match = self._memo.match(key, witness.says, partial(self._by_header, layout, heading))
        if self._is_reviewed(match.fingerprint):
            return self._for_block(match, table)
        if match.tier != Tier.STRONG:
            match = self._by_arithmetic(table, heading, witness) or match
        if match.tier == Tier.STRONG and (name := match.template):
            bindings = with_other_party(self._library[name], match.bindings, table, self._captions[name])
            match = match if bindings is match.bindings else match.model_copy(update={"bindings": bindings})
        return self._for_block(match, table)

    def decided(self, table: FlatTable, template: str | None, bindings: Sequence[Binding] | None) -> Match:
        """The match that a person chose: a library template or OWN_TABLE, and bindings. None leaves a part open."""
        match = self.match(table)
        columns = bindable(table.layout)
        if template == OWN_TABLE and match.tier == Tier.STRONG:
            match = self._own_table(table.layout, match.fingerprint or content_md5(table))
        elif template and template != OWN_TABLE and (template, Tier.STRONG) != (match.template, match.tier):
            target = self._library_template(template)
            best = self._scorer.bindings(target, columns, Witness(table).says)
            match = _strong(match.fingerprint, target, best, MatchedBy.REVIEW)
        if bindings is not None:
            _check(bindings, match.learned or self._library[match.template or ""], columns)
            match = match.model_copy(update={"bindings": tuple(bindings)})
        chosen = {"matched_by": MatchedBy.REVIEW, "confidence": 1, "rivals": ()}
        return self._for_block(match.model_copy(update=chosen), table)

    def _library_template(self, name: str) -> Template:
        if name not in self._library:
            raise Refusal(
                f'The library has no template "{name}". `aiclean templates list` shows those that it has.',
                f"标准库中没有模板“{name}”。可用 aiclean templates list 查看现有模板。",
            )
        return self._library[name]

    def _for_block(self, match: Match, table: FlatTable) -> Match:
        """Add what belongs to this block and not to its layout: its constants, or its title."""
        if match.learned:
            return match.model_copy(update={"learned": titled(match.learned, table.block.title)})
        template = self._library[match.template or ""]
        constants = currency_of(template, match.bindings, table.layout.columns)
        filled = {binding.field for binding in match.bindings} | {constant.field for constant in constants}
        constants += self._captions[template.name].constants(table.block.captions, filled)
        return match.model_copy(update={"constants": constants})

    def _is_reviewed(self, md5: str | None) -> bool:
        known = self._known.get(md5 or "")
        return bool(known and known.reviewed and (known.table in self._library or known.table in self._pool.by_name))

    def _by_header(self, layout: Layout, heading: Heading, ask: Ask) -> Match:
        columns, md5 = bindable(layout), fingerprint_of(layout) or ""
        replay = self._replay(layout, md5)
        if replay and self._is_reviewed(md5):
            return replay
        if found := self._exact.find([column.label for column in columns]):
            pairs = zip(columns, found[1], strict=True)
            bindings = tuple(Binding(field=field.name, column=column.name, evidence=_EXACT) for column, field in pairs)
            return _strong(md5, found[0], bindings, MatchedBy.EXACT)
        if replay and replay.tier == Tier.STRONG and not self._is_refuted(replay, columns, heading, ask):
            return replay
        fits = self._scorer.fits(columns, heading, ask)
        return _scored(md5, fits) or self._own_table(layout, md5, fits)

    def _replay(self, layout: Layout, md5: str) -> Match | None:
        """The layout as it was read before, if its table and that table's fields still exist."""
        known = self._known.get(md5)
        if known and known.table in self._pool.by_name:
            match = self._own_table(layout, md5)
            kept = match.learned and recall(known, match.learned, bindable(layout))
            return match.model_copy(update={"bindings": kept or match.bindings})
        template = self._library.get(known.table) if known else None
        bindings = known and template and recall(known, template, bindable(layout))
        return _strong(md5, template, bindings, MatchedBy.FINGERPRINT) if template and bindings else None

    def _is_refuted(self, replay: Match, columns: Sequence[Column], heading: Heading, ask: Ask) -> bool:
        """Whether this block has a known layout's header over something else."""
        template = self._library[replay.template or ""]
        return self._scorer.ruled_out(template, heading, columns) or denied(template, replay.bindings, ask)

    def _by_arithmetic(self, table: FlatTable, heading: Heading, witness: Witness) -> Match | None:
        """A statement whose headers are missing, or in an unknown language, if its running balance proves it one.

        Where the headers that can be read are a bank's, that proof lets the rest pass unread.
        """
        columns = bindable(table.layout)
        silent = {column.name for column in columns if self._scorer.is_silent(column.label)}
        banking = bool(silent and bank_words(column.label for column in columns))
        inferred = infer_labels(table, columns, witness) if banking or len(silent) >= _FEWEST_SILENT else {}
        labels = {name: label for name, label in inferred.items() if name in silent}
        if inferred and may_be_a_book([column for column in columns if column.name in silent], labels, witness):
            return None
        if len(labels) >= _FEWEST_SILENT:
            named = [column.model_copy(update={"label": labels.get(column.name, column.label)}) for column in columns]
        elif inferred and banking:
            named = [column for column in columns if column.name not in silent]
        else:
            return None
        match = _scored(fingerprint_of(table.layout), self._scorer.fits(named, heading, witness.says))
        if not match:
            return None
        shown = (b.model_copy(update={"evidence": _INFERRED}) if b.column in labels else b for b in match.bindings)
        return match.model_copy(update={"bindings": tuple(shown)})

    def _own_table(self, layout: Layout, md5: str, fits: Sequence[Fit] = ()) -> Match:
        """Exit B, or A3: the learned table that has this layout or nearly, else a new one."""
        columns, unit = bindable(layout), unit_of(layout)
        known = self._known.get(md5)
        same = self._pool.by_name.get(known.table if known else "") or self._pool.by_md5.get(md5)
        stored = same or self._pool.extended(columns, md5, unit)
        best = next((fit for fit in fits if fit.tier == Tier.WEAK), None)
        target = self._pool.take(stored, columns) if stored else self._pool.draft(columns, md5, unit, best)
        resembled = target.resembles if target.resembles in self._library else None
        return Match(
            tier=Tier.WEAK if resembled else Tier.NONE,
            fingerprint=fingerprint_of(layout),
            matched_by=MatchedBy.FINGERPRINT if same else MatchedBy.SCORE if stored or best else None,
            confidence=target.confidence,
            template=resembled,
            learned=target,
            bindings=own_bindings(target, columns),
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
    details = {"confidence": round(best.score, 3), "candidates": _candidates(fits), "rivals": tied if tied[1:] else ()}
    return _strong(md5, best.template, best.bindings, MatchedBy.SCORE).model_copy(update=details)


def _candidates(fits: Sequence[Fit]) -> tuple[Candidate, ...]:
    return tuple(Candidate(template=fit.template.name, score=round(fit.score, 3)) for fit in fits[:_CANDIDATES])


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
