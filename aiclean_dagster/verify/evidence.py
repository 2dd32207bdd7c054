"""The witnesses to a ledger's direction. Each says of a reading: 1 it is right, -1 it is back to front, 0 unknown."""

from decimal import Decimal
from functools import cached_property

import numpy as np

from aiclean_dagster.domain.block import Content
from aiclean_dagster.rule import wording
from aiclean_dagster.rule.cells import Array, mentions
from aiclean_dagster.rule.draft import Draft, folded
from aiclean_dagster.rule.wording import IN, OUT, UNKNOWN, read_descriptions
from aiclean_dagster.verify.amounts import Amounts
from aiclean_dagster.verify.balance import Chain, Fit
from aiclean_dagster.verify.stated import Stated

# Descriptions are evidence, not a check, and this many say all that more would.
_DESCRIBED_ROWS = 1_000
# One side must outnumber the other by this much.
_CLEAR_LEAD = 3
# A card has more than so many purchases for each repayment.
_CARD_LEAD = 2
# Kinds of description that only suggest a direction: a shop also pays its suppliers, and a company its staff.
_WEAK = (wording.EARNINGS, wording.SHOP)
# A balance that breaks less often than once in so many links is as good as whole.
_LINKS_PER_GAP = 50


def lead(agree: int, oppose: int) -> int:
    return 0 if agree == oppose else (agree >= _CLEAR_LEAD * oppose) - (oppose >= _CLEAR_LEAD * agree)


def _may_hold(fit: Fit) -> bool:
    """Whether one missing row would explain all that is broken. Among round sums, the rival may then hold by chance."""
    return fit.held > 0 and len(fit.gaps) <= 1


class Evidence:
    def __init__(self, draft: Draft, amounts: Amounts, chain: Chain | None, stated: Stated) -> None:
        self.draft, self.amounts, self.chain, self.stated = draft, amounts, chain, stated
        self._fitted: tuple[Array, tuple[Fit, Fit]] | None = None

    def says(self, kind: str) -> bool:
        """Whether the captions or headers show a `card`, a `deposit` account, or a company's own `journal`."""
        return mentions(f"{self._captions}\n{self.draft.headers}", "direction", "accounts", kind)

    @cached_property
    def _captions(self) -> str:
        lines = self.draft.captions.splitlines()
        return "\n".join(line for line in lines if not mentions(line, "direction", "accounts", "advice"))

    @cached_property
    def card(self) -> bool:
        for text in (folded(self.draft.block.title or ""), self._captions):
            card, deposit = (mentions(text, "direction", "accounts", kind) for kind in ("card", "deposit"))
            if card or deposit:
                return not deposit
        card_like = self.says("card_like") and not self.chain and not self.says("deposit")
        return self.says("card") or card_like or self._thanked()

    def _thanked(self) -> bool:
        """Whether a card's issuer thanks for payments. In the account that pays it, they go the way of most rows."""
        thanks, ways = self.kinds == wording.THANKS, self.amounts.signs
        if not thanks.any() or self.amounts.sides.any():
            return bool((self.amounts.sides[thanks] == IN).any())
        others = ways[~thanks] * ways[thanks][0]
        return not (ways < 0).any() or lead(int((others < 0).sum()), int((others > 0).sum())) == 1

    @cached_property
    def kinds(self) -> Array:
        """The kind of each row's description."""
        draft, kinds = self.draft, np.zeros(self.draft.height, np.int8)
        wordy = draft.holding(Content.TEXT)
        if names := tuple(name for name in draft.columns if name in wordy):
            kinds[:_DESCRIBED_ROWS] = draft.stack.read_heads(draft.part, read_descriptions, names, _DESCRIBED_ROWS)
        return kinds

    @cached_property
    def meanings(self) -> Array:
        """The direction that each kind of description suggests, or 0."""
        meanings = np.zeros(wording.SHOP + 1, np.int8)
        meanings[[wording.TAX, wording.SPENDING, wording.SHOP]] = OUT
        meanings[[wording.INCOME, wording.EARNINGS]] = IN
        meanings[[wording.THANKS, wording.REPAYMENT]] = IN if self.card else 0
        return meanings

    @cached_property
    def described(self) -> Array:
        return self.meanings[self.kinds] * (self.amounts.figures.units != 0)

    @cached_property
    def steps(self) -> Array:
        return self.chain.steps(self.amounts.figures) if self.chain else np.zeros(self.draft.height, np.int8)

    def fits(self, ways: Array) -> tuple[Fit, Fit]:
        if not self.chain:
            return Fit(), Fit()
        if not self._fitted or not np.array_equal(self._fitted[0], ways):
            self._fitted = ways, self.chain.fits(self.amounts.figures, ways)
        return self._fitted[1]

    def sums(self, ways: Array) -> dict[int, Decimal]:
        figures = self.amounts.figures
        sizes = abs(figures.units)
        if int(sizes.max(initial=0)) * len(sizes) >= 2**63:
            sizes = sizes.astype(object)
        return {way: Decimal(f"{sizes[ways == way].sum()}e-{figures.scale}") for way in (IN, OUT)}

    def by_balance(self, ways: Array) -> int:
        """Whether the balance rises with money in. A debt does not, so this alone cannot speak for a card."""
        rising, falling = self.fits(ways)
        if falling.held > rising.held and _may_hold(rising):
            return 0
        if rising.holds != falling.holds:
            return rising.holds - falling.holds
        if rising.held or falling.held or self.stated.opening is None or self.stated.closing is None:
            # Among broken links, one may hold by chance: too little to turn a reading round.
            return lead(rising.held, falling.held) if falling.held != 1 or rising.held else 0
        sums, change = self.sums(ways), self.stated.closing - self.stated.opening
        return (change == sums[IN] - sums[OUT]) - (change == sums[OUT] - sums[IN])

    def falls(self, ways: Array) -> bool:
        """Whether the balance goes against the reading more than with it, if only by too little to be a verdict."""
        rising, falling = self.fits(ways)
        return falling.held > rising.held and (falling.held >= len(falling.gaps) or self.by_balance(ways) == -1)

    def by_totals(self, ways: Array) -> int:
        if not self.stated.totals or self.stated.by_column:
            return 0
        sums, totals = self.sums(ways), self.stated.totals.items()
        return all(sums[way] == total for way, total in totals) - all(sums[-way] == total for way, total in totals)

    def by_descriptions(self, ways: Array) -> int:
        votes = self.described * ways
        weights = np.where(np.isin(self.kinds, _WEAK), 1, _CLEAR_LEAD)
        return lead(int(weights[votes == 1].sum()), int(weights[votes == -1].sum()))

    def by_firm_descriptions(self, ways: Array) -> int:
        """As `by_descriptions`, if some of them state a direction outright, or they cover both directions."""
        verdict = self.by_descriptions(ways)
        agreeing = self.described * ways == (verdict or UNKNOWN)
        firm = not np.isin(self.kinds[agreeing], _WEAK).all() or len(np.unique(ways[agreeing])) > 1
        return verdict * firm

    def beyond_doubt(self, ways: Array) -> int:
        """As `by_all`, for a reading that no custom favours: neither hints nor a broken balance settle it alone."""
        fits = self.fits(ways)
        whole = any(fit.held > _LINKS_PER_GAP * len(fit.gaps) for fit in fits) and not all(map(_may_hold, fits))
        ends = not self.chain and self.by_balance(ways)
        backed = self.by_balance(ways) and self.by_descriptions(ways)
        sure = whole or ends or backed or self.card or self.by_totals(ways) or self.by_firm_descriptions(ways)
        return self.by_all(ways) if sure else 0

    def count(self, ways: Array, way: int, *kinds: int) -> int:
        """How many rows that are described as of these kinds go this way."""
        return int((np.isin(self.kinds, kinds) & (ways == way)).sum())

    def by_all(self, ways: Array) -> int:
        """The verdict on a reading that has nothing of its own to stand on, such as that of a sign or a code."""
        if totals := self.by_totals(ways):
            return totals
        balance, descriptions = self.by_balance(ways), self.by_descriptions(ways)
        if self.card:
            # Most of a card's rows are spending.
            most = lead(int((ways == OUT).sum()), int((ways == IN).sum())) if len(ways) > _CLEAR_LEAD else 0
            outright = self.count(ways * descriptions, OUT, wording.SPENDING)
            return descriptions if outright else int(np.sign(descriptions + most))
        if balance and descriptions == -balance:
            return self._against_balance(ways * descriptions) * descriptions
        return 0 if balance and self._may_be_debt(ways * balance) else balance or descriptions

    def _may_be_debt(self, rises: Array) -> bool:
        """Whether a balance that nothing calls a deposit rises in most rows, as what is owed on a card does."""
        if (rises == IN).sum() <= _CARD_LEAD * (rises == OUT).sum() or (self.chain and self.chain.units.max() <= 0):
            return False
        named = self.draft.block.title or self.says("deposit") or self.says("deposit_like")
        return not (named or self.amounts.plus or self.by_firm_descriptions(rises))

    def _against_balance(self, described: Array) -> int:
        """Descriptions and balance disagree. Repayments coming in show a debt; wages going out, a company."""
        # A merchant is paid by shops and platforms, from accounts that no card's bill would name.
        shops = [] if self.draft.rivals("counterparty_account") else [wording.SHOP]
        if not self.count(described, OUT, wording.SPENDING, *shops) or self.says("deposit"):
            return -1
        if self.count(described, IN, wording.REPAYMENT) and not self.count(described, OUT, wording.REPAYMENT):
            return 1
        return 0
