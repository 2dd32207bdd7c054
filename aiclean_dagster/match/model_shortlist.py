"""Which templates a model is offered, best first."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from aiclean_dagster.domain.binding import Match
from aiclean_dagster.domain.template import LearnedTemplate, Template
from aiclean_dagster.match.lexicon import sense_of
from aiclean_dagster.match.model_codes import likeliest
from aiclean_dagster.match.model_prompt import MOST_CANDIDATES

_MOST_LEARNED = 3


class Shortlist:
    def __init__(self, templates: Sequence[Template]) -> None:
        self.templates = {template.name: template for template in templates}
        self._meanings = {t.name: _meanings([field.label for field in t.fields]) for t in templates}

    def ranked(self, labels: Sequence[str], match: Match, nearness: Mapping[str, float]) -> list[Template]:
        """The nearest templates and the score's candidates in turn: nearest by embedding, else by shared words."""
        own = _meanings([likeliest(label) for label in labels])
        near = nearness or {name: len(own & other) / len(own | other | {""}) for name, other in self._meanings.items()}
        scored = [candidate.template for candidate in match.candidates]
        turns = zip_longest(sorted(near, key=lambda name: -near[name]), scored)
        ranked = [self.templates[name] for name in dict.fromkeys(name for turn in turns for name in turn if name)]
        learned = [t for t in ranked if isinstance(t, LearnedTemplate) and near[t.name] > 0][:_MOST_LEARNED]
        library = [template for template in ranked if not isinstance(template, LearnedTemplate)]
        # Only a library template can lead to a business table, so learned ones are the first to be cut.
        return [*library[: MOST_CANDIDATES - len(learned)], *learned]


def _meanings(labels: Sequence[str]) -> frozenset[str]:
    return frozenset().union(*map(sense_of, labels))
