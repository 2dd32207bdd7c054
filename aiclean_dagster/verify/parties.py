"""Layouts that name both parties (payer and payee, caller and callee): which is the other one depends on direction."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.binding import Binding, Role
from aiclean_dagster.domain.decision import Answers
from aiclean_dagster.domain.template import Field
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.rule.cells import Array, filled, to_numpy
from aiclean_dagster.rule.converted import Converted, Use
from aiclean_dagster.rule.draft import Draft
from aiclean_dagster.rule.fields import TEXTS, convert, convert_way
from aiclean_dagster.rule.wording import IN, OUT, UNKNOWN

Pair = tuple[Converted, Converted]
_ROLES = (Role.SENDER, Role.RECEIVER)


def pairs_in(draft: Draft) -> dict[str, Pair]:
    """The sender's and the receiver's values, for each field that is bound to either."""
    names = [field.name for field in draft.fields.values() if field.type in TEXTS]
    ways = {name: way for name in names for way in draft.rivals(name)[:1] if Role.VALUE not in way}
    return {
        name: (
            _side(draft, draft.fields[name], way.get(Role.SENDER)),
            _side(draft, draft.fields[name], way.get(Role.RECEIVER)),
        )
        for name, way in ways.items()
        if any(role in way for role in _ROLES)
    }


def _side(draft: Draft, field: Field, binding: Binding | None) -> Converted:
    found = binding and convert_way(draft, field, {Role.VALUE: binding})
    return found or Converted(field, pa.nulls(draft.height, pa.string()))


def ways_by_holder(draft: Draft, pairs: dict[str, Pair]) -> tuple[Array, tuple[Use, ...]] | None:
    """Out where the holder sends and in where they receive, if every row but a few has the holder on one side."""
    for name, (sender, receiver) in pairs.items():
        own = draft.fields.get(words("direction")["own_fields"].get(name, ""))
        known = own and convert(draft, own)
        found = []
        for holder in [known.values] if known and known.filled else _in_first_row(sender, receiver):
            sends, receives = (to_numpy(pc.equal(_bare(side.values), _bare(holder))) for side in (sender, receiver))
            if (sends | receives).mean() >= 0.99:
                found.append(np.select([sends, receives], [OUT, IN], UNKNOWN).astype(np.int8))
        if len(found) == 1:
            return found[0], tuple(Use(use.column) for side in (sender, receiver) for use in side.uses)
    return None


def _in_first_row(*sides: Converted) -> list[pa.Scalar]:
    return [side.values[0] for side in sides if side.filled and side.values[0].is_valid]


def _bare(numbers: pa.Array | pa.Scalar) -> pa.Array | pa.Scalar:
    """Without China's calling code, which one column may have and another not."""
    return pc.replace_substring_regex(numbers.cast(pa.string()), r"^(?:\+|00)?86(1\d{10})$", r"\1")


def convert_parties(draft: Draft, pairs: dict[str, Pair], ways: Array | None) -> list[Converted]:
    """The other party's fields, and those of the holder that nothing else fills."""
    if ways is None:
        ways = np.full(draft.height, _ask_holder(draft, *next(iter(pairs.values()))), np.int8)
    own_fields, done = words("direction")["own_fields"], []
    for name, (sender, receiver) in pairs.items():
        holder = name in own_fields.values()
        own = draft.fields.get(own_fields.get(name, ""))
        spare = own is not None and not draft.rivals(own.name) and own.name not in draft.constants
        whole = spare or (own is not None and own.name in pairs) or holder
        done.append(_chosen(draft.fields[name], sender, receiver, ways, OUT if holder else IN, whole))
        if own and spare:
            mine = _chosen(own, sender, receiver, ways, OUT, whole)
            done.append(mine._replace(bindings=()))
    return done


def _chosen(field: Field, sender: Converted, receiver: Converted, ways: Array, sends: int, whole: bool) -> Converted:
    """The sender in rows that go the way `sends`, else the receiver. Unless `whole`, the other cell is kept as text."""
    masks = ways == sends, ways == -sends
    values = pc.if_else(masks[0], sender.values, pc.if_else(masks[1], receiver.values, None))
    uses = tuple(
        Use(use.column, use.failed, (~(masks[0] | masks[1]) if whole else ~mask) & filled(side.values))
        for side, mask in zip((sender, receiver), masks, strict=True)
        for use in side.uses
    )
    return Converted(field, values, uses + sender.uses + receiver.uses, sender.bindings + receiver.bindings)


def _ask_holder(draft: Draft, sender: Converted, receiver: Converted) -> int:
    """With one party's column only, that is the other party; with both, a person must say which."""
    if not (sender.uses and receiver.uses):
        return IN if sender.uses else OUT
    if answer := draft.task.decided.positive or draft.remembered.positive:
        return IN if answer == "in" else OUT
    first, second = sender.uses[0].column.label, receiver.uses[0].column.label
    if draft.height:
        draft.ask(
            "holder",
            f'Whose records are these: those of "{first}" or of "{second}"? No column gives the direction.',
            f"这些记录的本方是“{first}”还是“{second}”？表中没有表示方向的列。",
            [(say(first, first), Answers(positive="out")), (say(second, second), Answers(positive="in"))],
        )
    return OUT
