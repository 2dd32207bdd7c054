"""Reasons to refuse a file that several readers give. Each continues "<file> cannot be read: "."""

from aiclean_dagster.domain.base import BadInput, Text, say


def about(name: str, reason: Text) -> Text:
    return say(f"{name} cannot be read: {reason.en}", f"无法读取 {name}：{reason.zh}")


def not_a_spreadsheet() -> BadInput:
    return BadInput(
        "it is not a spreadsheet. Export the data as xlsx, xls, ods or csv.",
        "这不是表格文件。请把数据导出为 xlsx、xls、ods 或 csv。",
    )


def unknown_encoding() -> BadInput:
    return BadInput(
        "it is not a spreadsheet, or its text is damaged or in an unknown encoding. Save it as xlsx or UTF-8 csv.",
        "这不是表格文件，或其文字已损坏、编码无法识别。请另存为 xlsx 或 UTF-8 编码的 csv。",
    )


def damaged() -> BadInput:
    return BadInput(
        "it is damaged or cut short. Get a new copy, or open it and save it again.",
        "文件已损坏或不完整。请重新获取，或打开后重新保存。",
    )


def locked(tried_passwords: bool) -> BadInput:
    if tried_passwords:
        return BadInput("none of the given passwords opens it.", "提供的密码都不正确。")
    return BadInput("it needs a password. Give one with --password.", "文件已加密。请用 --password 提供密码。")


def inaccessible(error: OSError) -> BadInput:
    if isinstance(error, FileNotFoundError):
        return BadInput("there is no such file.", "文件不存在。")
    return BadInput(f"the system reports: {error.strerror}.", f"系统报告：{error.strerror}。")


def other_archive() -> BadInput:
    return BadInput(
        "it is an archive, such as rar or 7z. Unpack it, and give the files in it.",
        "这是 rar、7z 之类的压缩包。请先解压，再提供其中的文件。",
    )
