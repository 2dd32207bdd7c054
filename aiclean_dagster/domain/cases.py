"""Case names, which also name files and Dagster partitions."""

import re

from aiclean_dagster.domain.base import Refusal

DEFAULT_CASE = "default"


def case_name(name: str) -> str:
    """The name itself, if it is safe to use."""
    if not re.fullmatch(r"\w[\w .·()（）-]{0,59}", name) or ".." in name or name[-1] in ". ":
        raise Refusal(
            f"{name!r} cannot name a case. Use up to 60 letters, digits, spaces, dots, hyphens or brackets.",
            f"{name!r} 不能用作案件名。请使用不超过 60 个汉字、字母、数字、空格、点、连字符或括号。",
        )
    return name
