"""Takes a sheet, written as lines of text, through the real stages to a verdict."""

import json
from functools import cache

from aiclean_dagster.domain.binding import Binding
from aiclean_dagster.domain.decision import OWN_TABLE, Answers
from aiclean_dagster.library.templates import builtin
from aiclean_dagster.match import Matcher
from aiclean_dagster.probe import probe
from aiclean_dagster.structure import straighten
from aiclean_dagster.verify import Task, verify
from tests.support import grid_of


@cache
def library():
    return {template.name: template for template in builtin()}


@cache
def matcher():
    return Matcher(list(library().values()), [], {})


def table_of(text):
    grid = grid_of([[cell.strip() for cell in line.split("|")] for line in text.strip().splitlines()])
    (block,) = probe(grid)
    return straighten(grid, block)


def task_of(text, template="bank_transaction", bind=None, remembered=None, hints=(), **decided):
    """`bind` names each column's field in order, as `field`, `field:role`, `field:role:rank` or `-`."""
    table = table_of(text)
    bindings = bind and [
        Binding(column=f"c{col}", **dict(zip(("field", "role", "rank"), one.split(":"), strict=False)))
        for col, entry in enumerate(bind.split(), 1)
        for one in entry.split("+")
        if entry != "-"
    ]
    match = matcher().decided(table, template, None)
    target = match.learned if template == OWN_TABLE else library()[template]
    return Task(
        table, target, bindings or match.bindings, match.constants, Answers(**decided), remembered or {}, hints=hints
    )


class Result:
    def __init__(self, verified):
        self.verdict, self.rows, self.rejected = verified
        self.question = self.verdict.question
        self.asked = self.question and self.question.code
        self.codes = [finding.code for finding in self.verdict.findings]

    def __getitem__(self, field):
        return [None if value is None else str(value) for value in self.rows[field].to_pylist()]

    @property
    def moves(self):
        """The amounts as one line, such as `+10.00 -2.50`, of a block that may load."""
        assert self.question is None, self.question.text.en
        signs = {"in": "+", "out": "-", "neutral": "="}
        return " ".join(signs[way] + amount for way, amount in zip(self["direction"], self["amount"], strict=True))

    @property
    def extras(self):
        return [json.loads(text or "{}") for text in self["extra"]]


def run(text, *arguments, **options):
    return Result(verify([task_of(text, *arguments, **options)])[0])
