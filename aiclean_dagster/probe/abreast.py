"""Finds where tables touch side by side: the header starts over, or the right side has totals of its own."""

from aiclean_dagster.probe import lines, paths, wording
from aiclean_dagster.probe.area import Area
from aiclean_dagster.probe.extent import Frame
from aiclean_dagster.probe.head import Head
from aiclean_dagster.probe.kinds import Kind
from aiclean_dagster.probe.profile import Profile, is_day


def cut_at_repeat(area: Area, frame: Frame) -> int | None:
    """The first column that is the stub of another table."""
    head, profile = frame.head, frame.head.profile
    twins = any(len(set(line.cells.values())) < len(line.cells) for line in head.lines)
    totalled = not profile.dated and area.cued[head.body : frame.stop].any()
    if not head.lines or len(profile.cols) < 4 or not (twins or totalled):
        return None
    cols = sorted({*profile.cols, *head.widest.cells})
    flat = paths.flatten(head.lines, cols, profile)
    labels = {col: wording.fold(path[-1]) if path else "" for col, path in flat.items()}
    for index in range(2, len(cols) - 1):
        left, right = cols[:index], cols[index:]
        grouped = len(flat[right[0]]) > 1 and flat[right[0]][:-1] == flat[left[-1]][:-1]
        if grouped and labels[right[0]] != labels[left[0]]:
            continue
        if _lacks_amounts(profile, left) and not _lacks_amounts(profile, right):
            continue
        if _starts_over(area, head, labels, left, right) or (totalled and _has_own_totals(area, frame, left, right)):
            return right[0]
    return None


def names_rows(area: Area, profile: Profile, col: int) -> bool:
    """Whether the column could be a stub; a column of flags or units repeats a few values."""
    texts = [line.cells[col] for at in profile.sample if col in (line := area.line(at)).cells]
    return len(set(texts)) * 2 > len(texts) or profile.kinds.get(col) is Kind.DATE


def _lacks_amounts(profile: Profile, cols: list[int]) -> bool:
    """Whether the columns hold only text and dates, as where a journey starts."""
    return all(profile.kinds.get(col) in (Kind.TEXT, Kind.DATE) for col in cols)


def _starts_over(area: Area, head: Head, labels: dict[int, str], left: list[int], right: list[int]) -> bool:
    """Whether the right side repeats the stub's label, or has a new stub and then the same measures."""
    profile, stub = head.profile, right[0]
    ours, theirs = [labels[col] for col in left], [labels[col] for col in right]
    if not theirs[0] or wording.is_period(theirs[0]):
        return False
    if theirs[0] == ours[0]:
        follows = theirs[1] in ours[1:] or any(col in profile.figure_cols for col in right[1:])
        return follows and (not profile.dated or len(right) * 2 > len(left)) and names_rows(area, profile, stub)
    if profile.kinds.get(stub) is not Kind.TEXT or theirs[0] in ours or not names_rows(area, profile, stub):
        return False
    measures = {labels[col] for col in left[1:] if col not in profile.text_cols} - {""}
    if profile.dated:
        # A record names two parties, each with an amount, more often than a ledger has a summary at its side.
        first = area.line(profile.sample[0])
        timed = is_day(first, stub) or lines.lists_periods(first, [stub])
        return timed and any(labels[col] in measures for col in right[1:] if profile.kinds.get(col) is Kind.NUMBER)
    mirrored = theirs[1 : len(ours)] == ours[1:] and all(ours[1:])
    return mirrored or (theirs[1] in measures and not wording.is_period(theirs[1]))


def _has_own_totals(area: Area, frame: Frame, left: list[int], right: list[int]) -> bool:
    """Whether a column of labels between figures has a total word, as the left side has, and is no translation."""
    profile = frame.head.profile
    if right[0] not in profile.text_cols or not {left[-1], right[1]} <= set(profile.figure_cols):
        return False
    cells = area.line(profile.sample[0]).cells
    if wording.is_chinese(cells.get(left[0], "")) and not wording.is_chinese(cells.get(right[0], "")):
        return False
    cued = area.kinds_in([*left, right[0]], frame.head.body, frame.stop) == Kind.CUE
    return bool(cued[:-1].any() and cued[-1].any())
