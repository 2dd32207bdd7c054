"""Amount and direction together, for a template that has both: read them, then hold them against the file."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain.binding import Binding
from aiclean_dagster.domain.template import Field, FieldType
from aiclean_dagster.rule.cells import Array, Mask, distinct, mentions, to_numpy
from aiclean_dagster.rule.converted import Converted, Use, retyped
from aiclean_dagster.rule.draft import Draft, folded
from aiclean_dagster.rule.wording import UNKNOWN, meaning_of
from aiclean_dagster.verify.amounts import Amounts, read_amounts
from aiclean_dagster.verify.balance import Chain
from aiclean_dagster.verify.codes import read_codes, to_arrow
from aiclean_dagster.verify.currency import own_currency
from aiclean_dagster.verify.evidence import Evidence
from aiclean_dagster.verify.misbinding import check_amount_column
from aiclean_dagster.verify.one_unit import check_sides, in_unit_of
from aiclean_dagster.verify.parties import Pair, ways_by_holder
from aiclean_dagster.verify.reconcile import reconcile
from aiclean_dagster.verify.reversals import with_minus
from aiclean_dagster.verify.sides import from_sides
from aiclean_dagster.verify.signs import from_balance, from_signs
from aiclean_dagster.verify.stated import stated_figures
from aiclean_dagster.verify.unsettled import unsettled_rows
from aiclean_dagster.verify.worded import from_codes, gives_direction


class Ledger(NamedTuple):
    amount: Converted
    direction: Converted
    ways: Array
    seen: Evidence
    proven: bool
    # The rows that moved no money.
    void: Mask


def ledger_fields(draft: Draft) -> tuple[Field, Field] | None:
    """The amount and its direction, if the template has both and the amount is bound."""
    money = [one for one in draft.fields.values() if one.type == FieldType.MONEY and one.name != "balance"]
    amount = min(money, key=lambda one: (one.name != "amount", not one.required), default=None)
    direction = next((one for one in draft.fields.values() if one.type == FieldType.DIRECTION), None)
    return (amount, direction) if amount and direction and draft.rivals(amount.name) else None


def read_ledger(
    draft: Draft, amount: Field, direction: Field, done: dict[str, Converted], pairs: dict[str, Pair]
) -> Ledger:
    """`done` has the other fields, among them the time, the balance, the account and the currency.

    Its balance is replaced if that turns out to be in the amount's unit, and its currency if that is another amount's.
    """
    amounts, chain = _chosen_amounts(draft, amount, done)
    check_sides(draft, amounts)
    if chain and (scaled := in_unit_of(draft, amounts, done["balance"])) is not done["balance"]:
        done["balance"] = scaled
        chain = _chain(draft, done, amounts.figures.scale)
    if (void := unsettled_rows(draft)).any():
        # Whatever its status says, a row that moved the balance counts.
        void &= chain.steps(amounts.figures) == 0 if chain else True
        amounts = amounts._replace(figures=amounts.figures._replace(units=amounts.figures.units * ~void))
    balance = done["balance"].uses[0].column if chain and done["balance"].uses else None
    seen = Evidence(draft, amounts, chain, stated_figures(draft, amounts, balance))
    ways, uses, bindings = _directions(seen, direction, pairs)
    figures = amounts.figures
    ways = np.where(figures.known, ways, UNKNOWN).astype(np.int8)
    check_amount_column(seen, ways, amount, balance)
    # A minus that the direction does not show is kept as printed.
    minus = (figures.units < 0) & (abs(ways) != 1)
    kept = tuple(Use(column, kept=minus) for column in amounts.columns if minus.any())
    unsigned = figures._replace(units=abs(figures.units)).to_arrow()
    return Ledger(
        Converted(
            retyped(amount, scale=figures.scale), unsigned, amounts.uses + kept, amounts.bindings, amounts.factor
        ),
        Converted(direction, to_arrow(ways, direction), uses, bindings),
        ways,
        seen,
        reconcile(seen, ways),
        void,
    )


def _chosen_amounts(draft: Draft, field: Field, done: dict[str, Converted]) -> tuple[Amounts, Chain | None]:
    """The first choice of columns, unless a rival explains more of the balance or the first is empty."""
    rivals, said = [], []
    for way in draft.rivals(field.name):
        with draft.aside() as remarks:
            rivals.append(read_amounts(draft, field, way))
        said.append(remarks)
    chain = _chain(draft, done, max(one.figures.scale for one in rivals))

    def merit(n: int) -> tuple[int, bool]:
        explained = np.count_nonzero(chain.steps(rivals[n].figures)) if chain else 0
        return int(explained), bool(rivals[n].signs.any())

    best = max(range(len(rivals)), key=merit) if len(rivals) > 1 else 0
    draft.questions += said[best][0]
    draft.findings += said[best][1]
    if len(rivals) > 1 and "currency" in done:
        done["currency"] = own_currency(draft, done["currency"], rivals[best], rivals)
    return rivals[best], chain


def _chain(draft: Draft, done: dict[str, Converted], scale: int) -> Chain | None:
    balance = done.get("balance")
    if not balance or not balance.figures or not balance.filled:
        return None
    dated = (one for one in done.values() if one.field.type in (FieldType.DATETIME, FieldType.DATE) and one.filled)
    times = next((one.values.cast(pa.timestamp("us")).cast(pa.int64()) for one in dated), None)
    if times is not None and times.null_count:
        times = pc.fill_null_backward(pc.fill_null_forward(times))
    return Chain(balance.figures, scale, None if times is None else to_numpy(times), _purses(draft, done))


def _purses(draft: Draft, done: dict[str, Converted]) -> Iterator[Array | None]:
    """Ways to tell the rows' balances apart: by account and currency, by card too, by sub-account, or not at all."""

    def numbered(names: tuple[str, ...]) -> list[Array]:
        return [distinct(done[name].values)[1] for name in names if name in done and done[name].uses]

    account, currency, card = numbered(("account_no",)), numbered(("currency",)), numbered(("card_no",))
    parts = [
        distinct(draft.text(name))[1]
        for name, column in draft.columns.items()
        if mentions(folded(column.label), "values", "headers", "purse")
    ]
    tried: list[list[int]] = []
    for keys in (
        account + currency,
        account + currency + card,
        account + currency + parts,
        account + parts,
        account,
        [],
    ):
        keys = [key for key in keys if key.any()]
        if (identity := [id(key) for key in keys]) not in tried:
            tried.append(identity)
            yield _combined(keys)


def _combined(keys: list[Array]) -> Array | None:
    purse = None
    for key in keys:
        purse = key if purse is None else np.unique(purse * np.int64(key.max() + 1) + key, return_inverse=True)[1]
    return purse


def _directions(
    seen: Evidence, field: Field, pairs: dict[str, Pair]
) -> tuple[Array, tuple[Use, ...], tuple[Binding, ...]]:
    """Each row's direction, and the columns that it came from."""
    draft, amounts = seen.draft, seen.amounts
    own = {column.name for column in amounts.columns}
    bound = [one for way in draft.rivals(field.name) for one in way.values() if one.column not in own]
    from_amount = tuple(Use(column) for column in amounts.columns)
    if not (amounts.split and len(amounts.bindings) > 1 and draft.height):
        rivals = [read for one in bound if gives_direction(seen, read := read_codes(draft, field, one))]
        codes = max(rivals, key=lambda one: (one.by_row != UNKNOWN).sum(), default=None)
        if codes and not (amounts.sides.any() and codes.open):
            ways = from_codes(seen, field, codes)
            return ways, codes.uses(ways), (codes.binding,)
    if amounts.split or amounts.sides.any():
        return from_sides(seen), from_amount, ()
    signed = (amounts.signs < 0).any() or amounts.plus
    if found := ways_by_holder(draft, pairs):
        return with_minus(seen, found[0], np.ones(draft.height, bool)), found[1], ()
    if not signed and (said := draft.constants.get(field.name)) and (meaning := meaning_of(said)):
        return np.full(draft.height, meaning.way, np.int8), (), ()
    return (from_signs if signed else from_balance)(seen), from_amount, ()
