"""Turning an error into what a person should be told."""

import logging

import duckdb
from pydantic import ValidationError
from sqlalchemy.exc import OperationalError

from aiclean_dagster.domain.base import Refusal, Text, fault, say


def explain(error: BaseException) -> Text | None:
    """What went wrong and what to do; None if the error is a bug of ours."""
    if isinstance(error, Refusal):
        return error.text
    if isinstance(error, OperationalError):
        why = str(error.orig).strip().splitlines()[0]
        return say(
            f"The metadata database is not available ({why}). Run the same command again once it is.",
            f"元数据库不可用（{why}）。恢复后请重新运行同一命令。",
        )
    if isinstance(
        error, OSError | MemoryError | duckdb.IOException | duckdb.FatalException | duckdb.OutOfMemoryException
    ):
        why = str(error) or type(error).__name__
        return say(
            f"The machine could not go on ({why}). Put that right and run the same command again.",
            f"系统无法继续处理（{why}）。请排除故障后重新运行同一命令。",
        )
    if isinstance(error, UnicodeDecodeError):
        return say("The file is not UTF-8 text. Save it as UTF-8.", "文件不是 UTF-8 文本，请另存为 UTF-8。")
    if isinstance(error, ValidationError) and error.title == "Settings":
        why = "; ".join(f"AICLEAN_{str(one['loc'][0]).upper()}: {one['msg']}" for one in error.errors())
        return say(f"A setting is wrong. {why}.", f"设置有误。{why}。")
    return None


def reason_for(error: BaseException) -> Text:
    """A reason to record, whoever is at fault."""
    if reason := explain(error):
        return reason
    logging.getLogger(__name__).debug("An unexpected error", exc_info=error)
    return fault(error)
