"""Remembers matches, so that a batch's hundredth file of a layout costs only a look at its values."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from aiclean_dagster.domain.binding import Match
from aiclean_dagster.match.options import Ask
from aiclean_dagster.match.witness import Says

Answers = dict[tuple[str, str | None], Says]


class Memo:
    def __init__(self) -> None:
        self._seen: dict[Hashable, list[tuple[Answers, Match]]] = defaultdict(list)

    def match(self, layout: Hashable, ask: Ask, work_out: Callable[[Ask], Match]) -> Match:
        """A layout is matched again only if its values answer differently a question that was asked before."""
        answers: Answers = {}

        def noted(column: str, kind: str | None) -> Says:
            if (column, kind) not in answers:
                answers[column, kind] = ask(column, kind)
            return answers[column, kind]

        for earlier, match in self._seen[layout]:
            if all(noted(*question) == answer for question, answer in earlier.items()):
                return match
        match = work_out(noted)
        self._seen[layout].append((answers, match))
        return match
