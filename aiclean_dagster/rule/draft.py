"""A task, and the draft of its rule: what is known about the block, and what has been settled, found and asked."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from aiclean_dagster.domain.addresses import column_letters
from aiclean_dagster.domain.base import Finding, Text, say
from aiclean_dagster.domain.binding import Binding, Constant, Role
from aiclean_dagster.domain.block import Content
from aiclean_dagster.domain.decision import Answers, Decision, Option, Question
from aiclean_dagster.domain.layout import Column, FlatTable
from aiclean_dagster.domain.names import normalise, simplified
from aiclean_dagster.domain.rule import Const, Hint, PosNeg, SplitName
from aiclean_dagster.domain.template import Field, FieldType, LearnedTemplate, Template
from aiclean_dagster.domain.vocabulary import pattern
from aiclean_dagster.rule.cells import Array
from aiclean_dagster.rule.hints import Feed, compile_hints, headers_of
from aiclean_dagster.rule.stack import Reader, Stack

_OWNER_FIELDS = ("account_no", "card_no", "own_number")
_PARTS: dict[FieldType, Literal["name", "account"]] = {FieldType.TEXT: "name", FieldType.IDENTIFIER: "account"}
_MOST_CAPTION_LINES = 200
_LONGEST_QUOTE = 40


class Task(NamedTuple):
    table: FlatTable
    target: Template
    bindings: Sequence[Binding]
    constants: Sequence[Constant] = ()
    # A person's word on this very block. It wins over the file's evidence.
    decided: Answers = Answers()
    # People's answers for this layout, by `Rule.source`. They count where the file's evidence does not decide.
    remembered: Mapping[str, Answers] = {}
    # Fields of a stored learned template whose type this block is free to set.
    open_fields: frozenset[str] = frozenset()
    hints: Sequence[Hint] = ()


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    """The text as the word lists expect it."""
    return simplified(text).lower()


class Draft:
    def __init__(self, task: Task, stack: Stack, part: int) -> None:
        self.task, self.stack, self.part = task, stack, part
        self.block, self.height = task.table.block, len(task.table.rows)
        self.learned = isinstance(task.target, LearnedTemplate)
        self.columns = {column.name: column for column in task.table.layout.columns}
        self.fields = {field.name: field for field in task.target.fields}
        self.bindings = [one for one in task.bindings if one.column in self.columns and one.field in self.fields]
        self.hints = [hint for hint in task.hints if all(map(self.under, headers_of(hint)))]
        # Hints are remembered by layout, so a constant must be printed in this very file.
        offered = (hint for hint in self.hints if isinstance(hint, Const))
        self.constants = {one.field: one.value for one in offered if folded(one.value) in self.captions + self.headers}
        self.constants |= {constant.field: constant.value for constant in task.constants}
        self.answers: dict[str, Any] = {}
        self.findings: list[Finding] = []
        self.questions: list[Question] = []
        self._bound: dict[str, dict[int, dict[Role, Binding]]] = {}
        for binding in sorted(self.bindings, key=lambda one: one.rank):
            self._bound.setdefault(binding.field, {}).setdefault(binding.rank, {}).setdefault(binding.role, binding)

    def rivals(self, name: str) -> list[dict[Role, Binding]]:
        """Each way of feeding the field, first choice first."""
        return list(self._bound.get(name, {}).values())

    def under(self, header: str) -> Column | None:
        return next((one for one in self.columns.values() if normalise(one.label) == normalise(header)), None)

    def feed(self, field: Field, binding: Binding | None) -> Feed | None:
        hints = [hint for hint in self.hints if hint.field == field.name]
        if field.type != FieldType.DIRECTION:
            hints = [hint for hint in hints if not isinstance(hint, PosNeg)]
        if binding and binding.role == Role.PART and not hints and field.type in _PARTS:
            hints = [SplitName(field=field.name, part="currency" if field.name == "currency" else _PARTS[field.type])]
        find: Any = self.under
        return compile_hints(self.columns[binding.column] if binding else None, hints, find)

    def text(self, source: str) -> pa.ChunkedArray:
        return self.stack.text(self.part, source)

    def read(self, reader: Reader, source: str, *arguments: Hashable) -> Any:
        return self.stack.read(self.part, reader, source, *arguments)

    @cached_property
    def row_nos(self) -> Array:
        return self.task.table.rows["row_no"].to_numpy()

    @cached_property
    def captions(self) -> str:
        """The title and notes, folded, a line each."""
        return "\n".join(map(folded, [self.block.title or "", *self.block.lines[:_MOST_CAPTION_LINES]]))

    @cached_property
    def headers(self) -> str:
        return folded("\n".join(column.label for column in self.columns.values()))

    def holding(self, *contents: Content) -> set[str]:
        """The names of the columns in which the probe found mostly such content."""
        return {f"c{header.col}" for header in self.block.headers if header.content in contents}

    @cached_property
    def chinese(self) -> bool:
        return re.search(r"[\u4e00-\u9fff]", self.headers + self.captions) is not None

    @cached_property
    def source(self) -> str:
        """Whose file it is: the account, else a title that names someone. Empty if it cannot be told."""
        for name in _OWNER_FIELDS:
            cells = [self.text(one.column).drop_null()[:1] for way in self.rivals(name)[:1] for one in way.values()]
            for account in (self.constants.get(name, ""), *(cell[0].as_py() for cell in cells if len(cell))):
                if (len(re.findall(r"\d", account)) >= 4 and "E+" not in account) or "@" in account:
                    return "".join(account.split()).strip("'`=\"")
        title = folded(self.block.title or "")
        return title if len(re.sub(pattern("values", "titles", "generic") + r"|[\W\d_]", "", title)) > 1 else ""

    @property
    def remembered(self) -> Answers:
        return self.task.remembered.get(self.source, _NO_ANSWERS) if self.source else _NO_ANSWERS

    def cell(self, column: Column, index: int) -> tuple[str, str]:
        """A cell's address and its text, cut short, for a message."""
        rows, row_no = self.task.table.rows, self.row_nos[index]
        col = column.source_cols[0] if column.source_cols else 0
        if len(column.source_cols) > 1 and "col_no" in rows.column_names:
            col = rows["col_no"][index].as_py()
        text = rows[column.name][index].as_py() or ""
        return f"{column_letters(col)}{row_no}", text[:_LONGEST_QUOTE]

    @contextmanager
    def aside(self) -> Iterator[tuple[list[Question], list[Finding]]]:
        """Collect apart what is asked and found about a reading that may not be chosen."""
        kept = self.questions, self.findings
        self.questions, self.findings = [], []
        yield self.questions, self.findings
        self.questions, self.findings = kept

    def note(self, code: str, en: str, zh: str, index: int | None = None) -> None:
        row_no = None if index is None else int(self.row_nos[index])
        self.findings.append(Finding(code=code, text=say(en, zh), row_no=row_no))

    def ask(self, code: str, en: str, zh: str, options: Iterable[tuple[Text, Answers | Decision]] = ()) -> None:
        choices = tuple(
            Option(label=label, decision=choice if isinstance(choice, Decision) else Decision(answers=choice))
            for label, choice in options
        )
        self.questions.append(Question(code=code, text=say(en, zh), options=choices))


_NO_ANSWERS = Answers()
