"""Direction from a column of words or codes beside the amount."""

import numpy as np
import pyarrow as pa

from aiclean_dagster.domain.template import Field
from aiclean_dagster.rule import wording
from aiclean_dagster.rule.cells import Array
from aiclean_dagster.rule.wording import IN, NEUTRAL, OUT, UNKNOWN, meaning_of, turned
from aiclean_dagster.verify.balance import BEYOND_CHANCE
from aiclean_dagster.verify.codes import MOST_CODES, Codes, ask_codes, recall
from aiclean_dagster.verify.evidence import Evidence, lead
from aiclean_dagster.verify.gates import MOST_ERRORS
from aiclean_dagster.verify.reversals import with_minus
from aiclean_dagster.verify.sides import book_verdict, note_turned, plain_verdict


def gives_direction(seen: Evidence, codes: Codes) -> bool:
    """False for an empty column, and for one of transaction types where signs or the balance say more."""
    signs, decided = seen.amounts.signs, seen.draft.task.decided.direction_codes or {}
    signed = (signs < 0).any()
    if len(codes.values) > MOST_CODES:
        return False
    if not codes.values:
        return not len(signs) or (codes.ways[-1] == NEUTRAL and not signed)
    exact = np.array([*(bool(meaning_of(value)) or value in decided for value in codes.values), True])
    if exact[codes.places].mean() >= 1 - MOST_ERRORS:
        return True
    coded = len(codes.values) <= 2 and all(map(_is_code, codes.values))
    if not signed:
        return coded or NEUTRAL in codes.ways or not seen.steps.any()
    # Beside codes that each have a plus as well, a minus is a reversal rather than the direction.
    return coded and len(codes.values) == 2 and all((signs[codes.places == place] > 0).any() for place in range(2))


def from_codes(seen: Evidence, field: Field, codes: Codes) -> Array:
    draft, signs = seen.draft, seen.amounts.signs
    if codes.open:
        _explain(seen, field, codes)
    ways = with_minus(seen, codes.by_row, np.ones(draft.height, bool))
    worded = any(
        value not in (draft.task.decided.direction_codes or {}) and meaning_of(value) for value in codes.values
    )
    if worded and not draft.questions:
        book = codes.book.any() and codes.book[:-1][abs(codes.ways[:-1]) == 1].all()
        ways = turned(ways, _turn(seen, field, codes, (book_verdict if book else plain_verdict)(seen, ways)))
    if (blank := (ways == UNKNOWN) & (codes.places == len(codes.values))).any():
        signed = (signs[ways == OUT] <= 0).all() and (signs[ways == IN] >= 0).all() and (signs < 0).any()
        guide = signs if signed else seen.steps * seen.by_balance(ways)
        ways = np.where(blank & (guide != 0), guide, np.where(blank & (signs == 0), OUT, ways)).astype(np.int8)
    if len(codes.values) <= 20:
        draft.answers["direction_codes"] = codes.answers(codes.ways).direction_codes
    return ways


def _turn(seen: Evidence, field: Field, codes: Codes, verdict: int) -> int:
    """Act on the verdict about the column's words; gives -1 if they are now read the other way round."""
    before = codes.ways.copy()
    if verdict == -1:
        codes.ways[:] = turned(before, -1)
        note_turned(seen)
    elif not verdict and (abs(before) == 1).any():
        remembered = seen.draft.remembered.direction_codes or {}
        if all(value in remembered for value in codes.values):
            codes.ways[:-1] = UNKNOWN
            recall(seen.draft, codes)
        else:
            ask_codes(seen.draft, field, codes, [before, turned(before, -1)])
    return 1 if np.array_equal(before, codes.ways) else -1


def _explain(seen: Evidence, field: Field, codes: Codes) -> None:
    """Give the open values a meaning: from the balance, the totals and descriptions, an earlier answer, or ask."""
    for witness in (_by_steps, _as_a_pair, _by_own_words):
        if codes.open:
            witness(seen, codes)
    recall(seen.draft, codes)
    if codes.open and np.isin(codes.places, codes.open).mean() > MOST_ERRORS:
        likely = _votes(codes, seen.steps * seen.amounts.signs)
        paired = len(codes.open) == len(codes.values) == 2 and set(likely[:2]) == {IN, OUT}
        likely[-1] = codes.ways[-1]
        ask_codes(seen.draft, field, codes, [likely, turned(likely, -1)] if paired else None)


def _votes(codes: Codes, ballots: Array) -> Array:
    ins, outs = (np.bincount(codes.places[ballots == way], minlength=len(codes.ways)) for way in (IN, OUT))
    return np.array([lead(int(a), int(b)) or UNKNOWN for a, b in zip(ins, outs, strict=True)], np.int8)


def _by_steps(seen: Evidence, codes: Codes) -> None:
    ballots = seen.steps * seen.amounts.signs
    guess = _votes(codes, ballots)
    if len(codes.values) == 2 and all(map(_is_code, codes.values)):
        if guess[0] != guess[1]:
            guess[:2] = np.where(guess[:2] == UNKNOWN, -guess[:2].min(), guess[:2])
        elif np.count_nonzero(ballots) < BEYOND_CHANCE:
            return
    if (guess != UNKNOWN).any():
        worded = (abs(codes.ways) == 1).any()
        verdict = seen.by_balance(codes.by_row) if worded else 0
        if verdict := verdict or seen.beyond_doubt(_by_row(seen, codes, guess)):
            codes.ways[codes.open] = turned(guess, verdict)[codes.open]


def _by_row(seen: Evidence, codes: Codes, guess: Array) -> Array:
    """Each row's direction if the values mean this, and a minus reverses it."""
    return turned(guess[codes.places], np.where(seen.amounts.signs < 0, -1, 1))


def _is_code(value: str) -> bool:
    return len(value) <= (2 if value.isascii() else 1)


def _as_a_pair(seen: Evidence, codes: Codes) -> None:
    """Two codes mean opposite things, and the totals or descriptions of either show which."""
    if len(codes.open) == len(codes.values) <= 2 and all(map(_is_code, codes.values)):
        guess = np.array([*(IN, OUT)[: len(codes.values)], codes.ways[-1]], np.int8)
        # Under 收支, whose first word is money in, a plus and a minus explain themselves.
        signs = set(codes.values) == {"+", "-"} and "收" in codes.feed.columns[0].label
        if verdict := seen.beyond_doubt(_by_row(seen, codes, guess)) or signs * (IN if codes.values[0] == "+" else OUT):
            codes.ways[:] = turned(guess, verdict)


def _by_own_words(seen: Evidence, codes: Codes) -> None:
    """Types such as 消费 and 退款 say their own direction."""
    kinds = wording.read_descriptions(pa.table({"type": codes.values}))
    for place in codes.open:
        codes.ways[place] = seen.meanings[kinds[place]] or UNKNOWN
