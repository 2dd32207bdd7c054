"""Weighs a model's bindings against the file's own evidence.

The model is one witness. Each column gets the plain header that the evidence earns it: its own, what its code stands
for, or what its values prove. The ordinary score must then reach the same template and bindings without the model.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from aiclean_dagster.domain.base import Text, say
from aiclean_dagster.domain.binding import Binding, Role
from aiclean_dagster.domain.layout import Column, FlatTable
from aiclean_dagster.domain.names import simplified
from aiclean_dagster.domain.status import Tier
from aiclean_dagster.domain.template import FieldType, Template
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.claims import WEAK, Claim, split_amount
from aiclean_dagster.match.constants import CaptionReader
from aiclean_dagster.match.headerless import infer_labels
from aiclean_dagster.match.lexicon import is_decisive, sense_of
from aiclean_dagster.match.model_codes import spellings_of
from aiclean_dagster.match.replay import bindable
from aiclean_dagster.match.scoring import Scorer, needs_of
from aiclean_dagster.match.weights import Profile
from aiclean_dagster.match.witness import Says, Witness, kind_of
from aiclean_dagster.rule.cells import mentions

# Headers, by column name.
Labels = Mapping[str, str]

# Headers such as F3, 列3 and C say only where a column stands.
_PLACEHOLDER = re.compile(r"[A-Za-z]{0,2}|.*\d")
_SIDES = (Role.IN, Role.OUT)
_AGREED = say("The model and the file's own evidence agree.", "模型的判断与文件自身的证据一致。")


class Weighed(NamedTuple):
    """With an objection, the evidence speaks against the model. With neither that nor bindings, it is silent."""

    objection: Text | None = None
    # What the evidence bears out, if that is enough for a business table.
    bindings: tuple[Binding, ...] = ()
    # Whether the headers tell this layout from others, so that the bindings hold for its other blocks.
    lasting: bool = False


class Evidence:
    """One block's evidence on one template. The scorer must know no learned alias: those are a model's word too."""

    def __init__(self, scorer: Scorer, template: Template, table: FlatTable) -> None:
        self._scorer, self._template, self._table = scorer, template, table
        self._profile, self._witness = _profile(template), Witness(table)
        self._heading = scorer.heading(table.block.title or "", tuple(one.label for one in table.block.captions))
        self._printed = {column.name: column for column in bindable(table.layout)}
        self._labels = {name: self._spelled_out(column) for name, column in self._printed.items()}

    def weigh(self, said: Sequence[Binding]) -> Weighed:
        money, shown = self._money_said(said), self._money_shown()
        balanced = bool(shown) and money == shown
        if objection := next(self._objections(said, money, shown), None):
            return Weighed(objection)
        proven = self._proven_labels(said, money if balanced else {})
        # Once a balance shows what the table is, the columns that nobody can read no longer count against it.
        columns = [
            column.model_copy(update={"label": proven.get(name, self._labels[name])})
            for name, column in self._printed.items()
            if not balanced or name in proven or self._is_read(name)
        ]
        found = self._scored(columns)
        if self._vital(found) != self._vital(said) or not found or not self._is_marked():
            return Weighed()
        agreed = set(map(_essence, said))
        doubted = {b.field for b in found if _essence(b) not in agreed and self._is_code(b.column) and not b.rank}
        kept = [b for b in found if b.field not in doubted and not (b.rank and self._is_code(b.column))]
        bindings = tuple(b.model_copy(update={"evidence": _AGREED}) if _essence(b) in agreed else b for b in kept)
        return Weighed(None, bindings, not any(_PLACEHOLDER.fullmatch(self._printed[name].label) for name in proven))

    def _claims(self, label: str) -> list[Claim]:
        claims = [claim for claim in self._scorer.index.claims(label) if claim.template == self._template.name]
        return sorted(claims, key=lambda claim: -claim.score)

    def _is_read(self, name: str) -> bool:
        return bool(self._claims(self._labels[name])) or self._profile.is_foreign(self._labels[name])

    def _is_code(self, name: str) -> bool:
        return self._labels[name] != self._printed[name].label

    def _denies(self, column: str, field: str, role: Role) -> bool:
        kind = "clock" if role == Role.TIME else kind_of(self._template.field(field))
        return role != Role.PART and kind != "direction" and self._witness.says(column, kind) == Says.NO

    def _spelled_out(self, column: Column) -> str:
        """What a code such as DFHM stands for, if the template and the values leave it one meaning."""
        spellings = spellings_of(column.label) if not self._claims(column.label) else []
        meanings: dict[tuple[str, Role], str] = {}
        for label in spellings:
            claims = self._claims(label)
            possible = (
                c for c in claims if not self._denies(column.name, c.field, c.role) or self._is_clock(column, c)
            )
            if claim := next(possible, None):
                meanings.setdefault((claim.field, claim.role), label)
        if meanings:
            return next(iter(meanings.values())) if len(meanings) == 1 else column.label
        return spellings[0] if spellings and self._profile.is_foreign(spellings[0]) else column.label

    def _is_clock(self, column: Column, claim: Claim) -> bool:
        timed = self._template.field(claim.field).type == FieldType.DATETIME
        return timed and not self._denies(column.name, claim.field, Role.TIME)

    def _money_said(self, said: Sequence[Binding]) -> dict[str, str]:
        """The plain header that each of the model's amount and balance columns would have."""
        amount, plain, labels = split_amount(self._template), words("witnesses")["inferred"], {}
        for binding in said if amount else ():
            field = self._template.field(binding.field)
            if field == amount:
                labels[binding.column] = plain.get(binding.role.value, plain["amount"])
            elif field.type == FieldType.MONEY and "balance" in sense_of(field.label):
                labels[binding.column] = plain["balance"]
        return labels

    def _money_shown(self) -> dict[str, str]:
        """The same, as a running balance shows them; nothing if there is none, or it may be a card's debt."""
        captions = simplified(" ".join(self._table.block.lines)).casefold()
        if not split_amount(self._template) or mentions(captions, "direction", "accounts", "card"):
            return {}
        money = {words("witnesses")["inferred"][part] for part in ("amount", "in", "out", "balance")}
        labels = infer_labels(self._table, list(self._printed.values()), self._witness)
        return {name: label for name, label in labels.items() if label in money}

    def _objections(self, said: Sequence[Binding], money: Labels, shown: Labels) -> Iterator[Text]:
        foreign = not (shown and money == shown) and any(
            self._profile.is_foreign(label) and not self._claims(label) for label in self._labels.values()
        )
        if foreign or self._scorer.ruled_out(self._template, self._heading):
            yield say("the title or the headers belong to another kind of table", "标题或表头表明这是另一类表格")
        bound = {binding.field for binding in said}
        for group in needs_of(self._template):
            if bound.isdisjoint(group):
                yield say(f"no column is given for {group[0]}", f"没有为 {group[0]} 指定列")
        for binding in said:
            if self._denies(binding.column, binding.field, binding.role):
                yield say(
                    f"the values given to {binding.field} are of another kind",
                    f"{binding.field} 所对应列的取值类型不符",
                )
            if self._is_misread(binding):
                yield say(
                    f"the header given to {binding.field} means something else",
                    f"{binding.field} 所对应列的表头另有含义",
                )
        if shown and any(shown.get(name) != label and not self._is_read(name) for name, label in money.items()):
            yield say("the running balance shows the amounts to be other columns", "余额的变动表明金额列并非如此")

    def _is_misread(self, binding: Binding) -> bool:
        """Whether a column that the template cannot do without has a header that plainly names something else."""
        claims = self._claims(self._labels[binding.column])
        if not claims or claims[0].score <= WEAK or not self._vital([binding]):
            return False
        role = binding.role if binding.role in _SIDES else None
        return not any(c.field == binding.field and (c.role if c.role in _SIDES else None) == role for c in claims)

    def _proven_labels(self, said: Sequence[Binding], money: Labels) -> dict[str, str]:
        """Plain headers for unread columns: the only date, the only time of day, and the parts of a running balance."""
        labels = dict(money)
        for binding in said:
            field = self._template.field(binding.field)
            kind = "plain_clock" if binding.role == Role.TIME else "sure_date"
            if field.required and field.type == FieldType.DATETIME and self._holding(kind) == [binding.column]:
                labels[binding.column] = field.label
        return {name: label for name, label in labels.items() if self._is_mute(name)}

    def _holding(self, kind: str) -> list[str]:
        return [name for name in self._printed if self._witness.says(name, kind) == Says.YES]

    def _is_mute(self, name: str) -> bool:
        """An unread bracket may hold a unit, and a decisive word makes a column another date or another amount."""
        label = self._labels[name]
        return not (self._is_read(name) or re.search(r"[(\[（]", label) or is_decisive(sense_of(label)))

    def _scored(self, columns: Sequence[Column]) -> tuple[Binding, ...]:
        """The score's bindings, if it finds this template strongly and before any other."""
        fits = [fit for fit in self._scorer.fits(columns, self._heading, self._witness.says) if fit.tier == Tier.STRONG]
        alone = fits and fits[0].template.name == self._template.name and all(f.score < fits[0].score for f in fits[1:])
        return fits[0].bindings if alone else ()

    def _is_marked(self) -> bool:
        """A cash book has a running balance too, so something in print must say what kind of table this is."""
        columns = [column.model_copy(update={"label": self._labels[name]}) for name, column in self._printed.items()]
        constants = CaptionReader(self._template).constants(self._table.block.captions, ())
        owned = any(self._template.field(one.field).type == FieldType.IDENTIFIER for one in constants)
        return owned or self._template.name in self._heading.names or self._profile.is_marked(columns)

    def _vital(self, bindings: Sequence[Binding]) -> set[tuple[str, str, Role]]:
        vital = {f.name for f in self._template.fields if f.required}.union(*self._template.one_of)
        return {_essence(binding) for binding in bindings if binding.field in vital and not binding.rank}


_profile = lru_cache(maxsize=64)(Profile)


def _essence(binding: Binding) -> tuple[str, str, Role]:
    return binding.field, binding.column, binding.role
