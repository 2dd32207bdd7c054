"""The exact match: headers that are a template's own labels."""

from collections import defaultdict
from collections.abc import Sequence

from aiclean_dagster.domain.names import normalise
from aiclean_dagster.domain.template import Field, Template


class ExactIndex:
    def __init__(self, library: Sequence[Template]) -> None:
        self._library = {template.name: template for template in library}
        self._fields: dict[str, dict[str, Field]] = defaultdict(dict)
        for template in library:
            for field in template.fields:
                for label in filter(None, (field.label, field.label_en, field.name)):
                    self._fields[normalise(label)].setdefault(template.name, field)

    def find(self, labels: Sequence[str]) -> tuple[Template, list[Field]] | None:
        """The one template of which each header is a label or a field's name, and the field of each header.

        The headers may leave fields out, but none that is required, and not more than half.
        """
        named = [self._fields.get(normalise(label), {}) for label in labels]
        found = [
            (self._library[name], [fields[name] for fields in named])
            for name in (named[0] if named else ())
            if all(name in fields for fields in named)
        ]
        found = [(template, fields) for template, fields in found if _suffice(template, fields)]
        whole = [(template, fields) for template, fields in found if len(fields) == len(template.fields)]
        return next(iter(whole or found)) if len(whole or found) == 1 else None


def _suffice(template: Template, fields: Sequence[Field]) -> bool:
    names = {field.name for field in fields}
    needs = [*((field.name,) for field in template.fields if field.required), *template.one_of]
    distinct = len(names) == len(fields)
    return distinct and 2 * len(names) >= len(template.fields) and all(names.intersection(group) for group in needs)
