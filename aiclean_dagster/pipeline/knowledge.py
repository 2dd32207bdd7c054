"""Everything that judging may draw on: both pools of templates, and what is remembered about layouts."""

from dataclasses import dataclass, field

from aiclean_dagster.domain.binding import KnownLayout
from aiclean_dagster.domain.decision import Answers
from aiclean_dagster.domain.template import Template
from aiclean_dagster.library import templates
from aiclean_dagster.match import Matcher
from aiclean_dagster.store import learned, rules
from aiclean_dagster.store.home import Home


@dataclass(frozen=True)
class Knowledge:
    library: dict[str, Template]
    learned: dict[str, learned.Learned] = field(default_factory=dict)
    rules: dict[str, rules.StoredRule] = field(default_factory=dict)
    answers: dict[str, dict[str, Answers]] = field(default_factory=dict)

    def matcher(self) -> Matcher:
        known = {
            md5: KnownLayout(table=rule.table_name, bindings=rule.bindings, ver=rule.ver, reviewed=rule.reviewed)
            for md5, rule in self.rules.items()
        }
        aliases = [alias for rule in self.rules.values() for alias in rule.aliases]
        return Matcher(list(self.library.values()), [one.template for one in self.learned.values()], known, aliases)


def recall(home: Home, *, read_only: bool = False) -> Knowledge:
    """What the home knows now. With `read_only`, a home that does not exist yet is not made."""
    if read_only and not home.exists:
        return Knowledge({template.name: template for template in templates.builtin()})
    library = templates.load(home)
    with home.read() as db:
        return Knowledge(
            library={template.name: template for template in library},
            learned={one.template.name: one for one in learned.find(db)},
            rules=rules.in_force(db),
            answers=rules.answers(db),
        )
