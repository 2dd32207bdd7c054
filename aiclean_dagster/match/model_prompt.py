"""A prompt with everything in it numbered, and the way back from a reply's numbers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Self

from aiclean_dagster.domain.advice import Proposal
from aiclean_dagster.domain.binding import Binding, Role
from aiclean_dagster.domain.rule import RemoveSpace
from aiclean_dagster.domain.template import FieldType, LearnedTemplate, Template
from aiclean_dagster.llm.client import JOB_TOKENS, REPLY_TOKENS, Messages, ModelError, estimate
from aiclean_dagster.llm.masking import mask_header
from aiclean_dagster.llm.reply import Reply
from aiclean_dagster.match.model_portrait import Portrait, Shown

MOST_CANDIDATES = 12
# Two such prompts and their replies fit in a job.
_PROMPT_TOKENS = JOB_TOKENS // 2 - REPLY_TOKENS
_FEWEST_CANDIDATES, _FEWEST_COLUMNS = 5, 8
# As many as a reply has room to bind.
_MOST_COLUMNS = 32
_MOST_FIELDS, _MOST_CATEGORIES = 30, 16
_UNIT_POWERS = {"one": 0, "hundredth": -2, "thousand": 3, "ten_thousand": 4}
_LABEL = re.compile(r"[^\W_某][\w ()（）·&-]{1,29}")
_PARTIES = ([Role.RECEIVER, Role.SENDER], [Role.PART])
# The roles, sorted, that a field's columns may have besides a plain value.
_ROLES = {
    FieldType.DATETIME: ([Role.DATE, Role.TIME], [Role.DATE]),
    FieldType.DATE: ([Role.DATE],),
    FieldType.MONEY: ([Role.IN, Role.OUT],),
    FieldType.TEXT: _PARTIES,
    FieldType.IDENTIFIER: _PARTIES,
}


@cache
def wording(name: str) -> str:
    return (files("aiclean_dagster.prompts") / f"{name}.md").read_text(encoding="utf-8").strip()


def describe(template: Template, full_headers: bool) -> str:
    """A template in one line, masked: a learned one has its file's headers, and so may an imported one."""

    def masked(text: str) -> str:
        return mask_header(text, in_full=full_headers)

    if isinstance(template, LearnedTemplate):
        return f'an earlier table, no fields: "{" | ".join(masked(field.label) for field in template.fields[:6])}"'
    fields = [
        f"{n} {field.name if masked(field.name) == field.name else masked(field.label)}{'*' * field.required}"
        for n, field in enumerate(template.fields[:_MOST_FIELDS], 1)
    ]
    return f"{masked(template.label_en or template.label)}: {' '.join(fields)}"


@dataclass(frozen=True)
class Prompt:
    portrait: Portrait
    columns: Sequence[Shown]
    candidates: Sequence[Template]
    categories: Sequence[tuple[str, str]]
    full_headers: bool
    # What was wrong with an earlier reply, in our words.
    note: str = ""

    @classmethod
    def of(cls, portrait: Portrait, ranked: Sequence[Template], full_headers: bool) -> Self:
        """The prompt with as many of the best candidates, and of the most telling columns, as its tokens allow."""
        library = (template for template in ranked if not isinstance(template, LearnedTemplate))
        categories = list(dict.fromkeys(template.category for template in library))[:_MOST_CATEGORIES]
        prompt = cls(
            portrait, _telling(portrait.columns, _MOST_COLUMNS), ranked[:MOST_CANDIDATES], categories, full_headers
        )
        while prompt.tokens > _PROMPT_TOKENS and len(prompt.candidates) > 1:
            if len(prompt.candidates) > _FEWEST_CANDIDATES or len(prompt.columns) <= _FEWEST_COLUMNS:
                prompt = replace(prompt, candidates=prompt.candidates[:-1])
            else:
                prompt = replace(prompt, columns=_telling(portrait.columns, len(prompt.columns) - 1))
        return prompt

    def within(self, tokens: int, keep: str | None = None) -> Self:
        """The prompt less its last candidates but `keep`, until it and its reply fit in so many tokens."""
        prompt = self
        for candidate in reversed(self.candidates[keep is None :]):
            if prompt.tokens + REPLY_TOKENS > tokens and candidate.name != keep:
                prompt = replace(prompt, candidates=[one for one in prompt.candidates if one is not candidate])
        return prompt

    def reordered(self) -> Self:
        """The same question under other numbers, so that a model that answers by position gives itself away."""
        return replace(self, columns=_rotated(self.columns), candidates=_rotated(self.candidates))

    @property
    def tokens(self) -> int:
        return estimate(self.messages)

    @property
    def messages(self) -> Messages:
        sections = {
            "Columns": [f'"{column.header}" {column.values or "empty"}' for column in self.columns],
            "Odd rows": [f'{"first" if at >= 0 else "last"} "{row}"' for at, row in self.portrait.odd_rows.items()],
            "Templates": [describe(template, self.full_headers) for template in self.candidates],
            "Categories": [mask_header("-".join(pair), in_full=self.full_headers) for pair in self.categories],
        }
        lines = [self.portrait.heading]
        for name, items in sections.items():
            lines += [f"{name}:", *(f"{n} {item}" for n, item in enumerate(items, 1))] if items else []
        system = "\n".join(filter(None, [wording("match"), self.note]))
        return [{"role": "system", "content": system}, {"role": "user", "content": "\n".join(lines)}]

    def numbered(self, proposal: Proposal) -> list[tuple[int, int, str]]:
        """The proposal's bindings as a reply to this prompt would give them."""
        fields = [f.name for one in self.candidates if one.name == proposal.template for f in one.fields]
        keys = [column.key for column in self.columns]
        return [(keys.index(b.column) + 1, fields.index(b.field) + 1, b.role.value) for b in proposal.bindings]

    def read(self, reply: Reply) -> Proposal:
        """The reply in names. Raises ModelError if it has a number that was not offered."""
        template = _picked(self.candidates, reply.template, "template", "模板") if reply.template else None
        places = list(self.portrait.odd_rows)
        proposal = Proposal(
            template=template.name if template else None,
            unit_power=_UNIT_POWERS[reply.unit],
            header_at=_picked(places, reply.header_row, "row", "行") if reply.header_row else None,
            not_data=tuple(_picked(places, n, "row", "行") for n in reply.not_data),
            label=reply.name.strip() if _LABEL.fullmatch(reply.name.strip()) else "",
            category=_picked(self.categories, reply.category, "category", "分类") if reply.category else None,
        )
        if template is None or isinstance(template, LearnedTemplate):
            return proposal
        return proposal.model_copy(update=self._bound(reply, template))

    def _bound(self, reply: Reply, template: Template) -> Mapping[str, object]:
        fields = template.fields[:_MOST_FIELDS]
        bindings = [
            Binding(field=_picked(fields, field, "field", "字段").name, column=self._key(column), role=role)
            for column, field, role in dict.fromkeys(reply.columns)
            if field
        ]
        _check_shape(bindings, template)
        timed = {binding.field for binding in bindings if binding.role == Role.TIME}
        bindings = [
            one.model_copy(update={"role": Role.VALUE}) if one.role == Role.DATE and one.field not in timed else one
            for one in bindings
        ]
        spaced = {self._key(column) for column, _ in reply.hints}
        hints = [
            RemoveSpace(field=binding.field)
            for binding in bindings
            if binding.column in spaced and template.field(binding.field).type == FieldType.IDENTIFIER
        ]
        return {"bindings": tuple(bindings), "hints": tuple(dict.fromkeys(hints))}

    def _key(self, number: int) -> str:
        return _picked(self.columns, number, "column", "列").key


def _picked[T](offered: Sequence[T], number: int, en: str, zh: str) -> T:
    if not 1 <= number <= len(offered):
        raise ModelError(f"it named a {en} that was not offered", f"回复中的{zh}不在所给范围内")
    return offered[number - 1]


def _check_shape(bindings: Sequence[Binding], template: Template) -> None:
    """A column feeds one field, and a field has one column or a pair that suits its type."""
    uses = Counter(binding.column for binding in bindings if binding.role != Role.PART)
    if any(count > 1 for count in uses.values()):
        raise ModelError("it bound a column twice", "同一列被对应了两次")
    for field in template.fields:
        roles = sorted(binding.role for binding in bindings if binding.field == field.name)
        if roles not in ([], [Role.VALUE], *_ROLES.get(field.type, ())):
            raise ModelError("it gave a field columns or roles that do not suit it", "某字段的列或角色与其类型不符")


def _telling(columns: Sequence[Shown], count: int) -> list[Shown]:
    """So many columns, in their order. Empty ones go first, and then those that look like many before them."""
    seen: Counter[str] = Counter()
    order = []
    for at, column in enumerate(columns):
        looks = re.sub(r"[\d{}]+", "9", column.values)
        seen[looks] += 1
        order.append((not column.values, seen[looks], at))
    return [columns[at] for at in sorted(at for *_, at in sorted(order)[:count])]


def _rotated[T](items: Sequence[T]) -> list[T]:
    """In an order that leaves no item in its place."""
    half = len(items) // 2
    return [*items[half:], *items[:half]]
