"""The case for a template and the case against it: a payroll has names and IDs, and is no list of people."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from aiclean_dagster.domain.binding import Binding, Role
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.template import FieldType, Template
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.assign import GUESS, Claims
from aiclean_dagster.match.claims import MEASURES, WEAK
from aiclean_dagster.match.lexicon import Sense, is_chinese, is_unknown, listed, meaning_of, sense_of
from aiclean_dagster.match.phrases import Phrases, Spellings, foreign_kinds, foreign_titles

# What a column counts against a template.
_HALF_KNOWN, _UNKNOWN, _STRAY, _FOREIGN = 0.4, 1.0, 1.5, 4.0
# What makes up for it. The first few fields and signs make up for nothing, since any near miss has them too.
_FIELD, _SIGN, _TITLE, _EXPECTED = 0.25, 0.5, 1.5, 1.0
# Evidence of this much bears as much against it, and twice the evidence four times as much: a wide export has
# dozens of columns that no list foresees, while a near miss may show itself by one.
_EVEN = 2.5
# A template that lists no signs has only its fields to go by.
_FIELD_ALONE = 0.5
# Values can add a little to the score of a guess.
_GUESSED = GUESS + 0.05

_ORDINAL = re.compile(r"\d+|(?<=人)[一二三]")
_KANA = re.compile(r"[ぁ-ゖァ-ヺ]")


class Profile:
    """A template's word lists, ready to search: what marks such a table, what is usual in it, what is foreign."""

    def __init__(self, template: Template) -> None:
        self.template = template
        # A sign such as "订单|商品 + 对方" needs a word from each of its parts.
        self._signs = [[set(map(str.strip, part.split("|"))) for part in sign.split("+")] for sign in template.signs]
        self._sign_words = Phrases({word for sign in self._signs for part in sign for word in part})
        self._extras = Phrases(template.extras)
        self._titles = (template.label, template.label_en, template.name, *template.aliases)
        amounts = [field for field in template.fields if field.type in MEASURES]
        expected = any(sense_of(extra) == {"amount"} for extra in template.extras)
        self._has_amounts = expected or any("balance" not in sense_of(field.label) for field in amounts)
        self._has_events = any(field.type == FieldType.DATETIME for field in template.fields)

    @cached_property
    def titles(self) -> set[str]:
        """The words for other kinds of table that the template itself goes by."""
        return foreign_titles(",".join(self._titles))

    @cached_property
    def _kinds(self) -> set[str]:
        labels = (name for field in self.template.fields for name in (field.label, field.label_en))
        return set().union(*map(foreign_kinds, [*self._titles, *labels]))

    @cached_property
    def _vocabulary(self) -> Sense:
        names = (name for field in self.template.fields for name in (field.label, *field.aliases))
        senses = map(meaning_of, [*names, *self.template.extras])
        return listed("plain").union(listed("soft"), *(sense for sense in senses if not is_unknown(sense)))

    def signs_in(self, labels: Iterable[str]) -> set[str]:
        return {word for label in labels for word in self._sign_words.find(label)}

    def is_marked(self, columns: Sequence[Column], captions: Sequence[str] = ()) -> bool:
        """Whether the headers and captions have, between them, one whole sign of the template."""
        found = self.signs_in([*(column.label for column in columns), *captions])
        return not self._signs or any(all(part & found for part in sign) for sign in self._signs)

    def is_foreign(self, label: str) -> bool:
        """Whether the header belongs in another kind of table. People or accounts with amounts are payments."""
        sense, harmless = sense_of(label), words("lookalikes")["harmless_amounts"].split()
        if "amount" in sense and not self._has_amounts and sense.isdisjoint(harmless):
            return True
        kinds = foreign_kinds(label)
        return bool(kinds and kinds - self._kinds and not any(map(foreign_kinds, self._extras.find(label))))

    def mentions(self, label: str) -> bool:
        """Whether the header has a word that is usual in such a table."""
        return bool(self._extras.find(label))

    def explains(self, label: str) -> bool:
        """Whether it has nothing else: 账户类别 is usual in a statement, and 会员等级类别 only mentions what is."""
        kinds = foreign_kinds(label)
        if kinds and kinds & self._kinds:
            return True
        return self.mentions(label) and meaning_of(_ORDINAL.sub(" ", self._extras.without(label))) <= self._vocabulary

    def is_stray_moment(self, label: str) -> bool:
        """People or accounts with a date on each row are a log of something that they did."""
        return not self._has_events and "when" in meaning_of(label)


class Attempt(NamedTuple):
    """A template, the claims that a table's headers have on it, and the best bindings."""

    profile: Profile
    claims: Claims
    bindings: tuple[Binding, ...]

    @property
    def named(self) -> set[str]:
        """The columns whose headers name a field. "Hours" reads as a time, but is a time sheet's word all the same."""
        fed = {binding.column for binding in self.bindings}
        return {
            column.name
            for column, claim in self.claims
            if column.name in fed or claim.role in (Role.VALUE, Role.PART)
            if not foreign_kinds(column.label)
            or foreign_kinds(claim.alias)
            or not self.profile.is_foreign(column.label)
        }

    @property
    def guesses(self) -> int:
        return sum(binding.score <= _GUESSED for binding in self.bindings if not binding.rank)

    @property
    def sure_fields(self) -> set[str]:
        return {binding.field for binding in self.bindings if binding.score > WEAK and not binding.rank}


class Weights(NamedTuple):
    # The columns that the template takes, and half of those that it only expects.
    explained: float
    against: float
    # How much against it the evidence can bear.
    allowance: float


def weigh(attempt: Attempt, columns: Sequence[Column], captions: Sequence[str], *, titled: bool) -> Weights:
    """Only fields, signs and the title speak for a template. A column that it merely expects proves nothing."""
    profile, labels = attempt.profile, [*(column.label for column in columns), *captions]
    bound = {binding.column: binding for binding in attempt.bindings if not binding.rank}
    known = attempt.named | {b.column for b in attempt.bindings if b.by_values or b.score <= _GUESSED}
    rest = [column for column in columns if column.name not in known and not _is_idle(column.label)]
    costs = [_cost(profile, column.label) for column in rest]
    against = sum(costs) + _UNKNOWN * attempt.guesses
    if profile.template.general and not (titled or bank_words(labels)) and _is_like_a_book(attempt, columns, rest):
        against += _FOREIGN
    expected = len(known - bound.keys()) + costs.count(0)
    explained = sum(1 if binding.score > WEAK else WEAK for binding in bound.values()) + expected / 2
    allowance = max(_allowance(attempt, labels), _spare(attempt, columns)) + _TITLE * titled
    return Weights(explained + _TITLE * titled, against, allowance)


def _allowance(attempt: Attempt, labels: Sequence[str]) -> float:
    """Headers with the same words of a sign, as 交易日期 and 交易金额 have, count once."""
    profile, template = attempt.profile, attempt.profile.template
    if not template.signs:
        return _FIELD_ALONE * len({binding.field for binding in attempt.bindings})
    found = (profile.signs_in([label]).union(bank_words([label]) if template.general else ()) for label in labels)
    signs = {frozenset(some) for some in found if some}
    evidence = max(0, _FIELD * len(attempt.sure_fields) + _SIGN * len(signs) - _EXPECTED)
    return evidence**2 / _EVEN


def _spare(attempt: Attempt, columns: Sequence[Column]) -> float:
    """However narrow, a table with two fields named in a bank's words may have one column that nobody foresaw."""
    sure = {binding.column for binding in attempt.bindings if binding.score > WEAK}
    banking = [column for column in columns if column.name in sure and bank_words([column.label])]
    return _UNKNOWN if attempt.profile.template.general and len(banking) > 1 else 0


def _cost(profile: Profile, label: str) -> float:
    """What a header that names no field counts against the template."""
    if profile.is_foreign(label):
        return _FOREIGN
    if profile.explains(label):
        return 0
    if profile.mentions(label):
        return _HALF_KNOWN
    return _STRAY if profile.is_stray_moment(label) else _UNKNOWN


def _is_like_a_book(attempt: Attempt, columns: Sequence[Column], rest: Sequence[Column]) -> bool:
    """Whether a table with no banking word has more than the bare columns that a statement and a cash book share.

    Of its other columns only Chinese ones count, since banks elsewhere often use no such word. Beside debits and
    credits, a direction is that of a ledger's balance, and an account is one of the ledger's own.
    """
    template, bindings = attempt.profile.template, attempt.bindings
    if any(is_chinese(column.label) for column in rest) and not any(_KANA.search(one.label) for one in columns):
        return True
    accounts = any(meaning_of(column.label) - {"name"} == {"account"} for column in columns)
    ways = any(template.field(binding.field).type == FieldType.DIRECTION for binding in bindings)
    return (accounts or ways) and any(binding.role == Role.IN for binding in bindings)


def is_bare_statement(attempt: Attempt, columns: Sequence[Column]) -> bool:
    """Whether the table says, in a bank's words, when money came and went and no more: it has no room for a sign."""
    template = attempt.profile.template
    needed = [binding for binding in attempt.bindings if template.field(binding.field).required]
    ways = any(b.role == Role.IN or template.field(b.field).type == FieldType.DIRECTION for b in needed)
    fed = {binding.column for binding in needed}
    bare = all(column.name in fed or _is_idle(column.label) for column in columns)
    return template.general and ways and bare and bool(bank_words(column.label for column in columns))


def bank_words(labels: Iterable[str]) -> set[str]:
    """The words in these headers that a bank uses and a company's books do not."""
    return {word for label in labels for word in _banking().find(label)}


@cache
def _banking() -> Phrases:
    return Phrases(words("lookalikes")["banking"].split())


def _is_idle(label: str) -> bool:
    return not any(map(str.isalpha, _idle().without(label)))


@cache
def _idle() -> Spellings:
    return Spellings(words("lookalikes")["idle"].split())
