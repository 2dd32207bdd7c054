"""Follows a table down from its header, across page breaks, to where the next one begins."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from aiclean_dagster.probe import captions, lines, wording
from aiclean_dagster.probe.area import Area, Line, Mask
from aiclean_dagster.probe.head import Head, labelled_cols
from aiclean_dagster.probe.header import find_head, head_over_figures, next_figures
from aiclean_dagster.probe.kinds import Kind
from aiclean_dagster.probe.profile import Profile
from aiclean_dagster.probe.text_header import head_over_text

# The most lines of titles and captions that are looked for above a header.
_PREAMBLE_ROWS = 60


@dataclass
class Frame:
    """A table's share of an area, by position: titles from `start`, the head, then body and notes up to `stop`."""

    start: int
    head: Head
    stop: int
    # Each page break: where its titles start, where its header starts, and where the body resumes.
    breaks: list[tuple[int, int, int]] = field(default_factory=list)


def frames_in(area: Area) -> list[Frame]:
    """The area's tables, one under another. Together they take all its rows."""
    frames, start = [], 0
    head = find_head(area, 0)
    while head:
        frame = Frame(start, head, len(area))
        head = _follow(area, frame)
        frames.append(frame)
        start = frame.stop
    return frames


def _follow(area: Area, frame: Frame) -> Head | None:
    """Settle where the frame stops, noting its page breaks, and return the next table's head."""
    head, floor = frame.head, frame.head.body
    preamble = area.lines(max(frame.start, head.top - _PREAMBLE_ROWS), head.top)
    for at in _suspects(area, head):
        if at < floor:
            continue
        repeat = _repeat_at(area, head, at, floor)
        following = repeat or _head_at(area, head, at, floor) or _resumed_at(area, head, at, preamble)
        if following is None:
            continue
        start = _preamble_start(area, head.profile, preamble, floor, following.top)
        if following.borrowed and at == head.body:
            preamble = [*preamble, *area.lines(at, following.body)]
        elif repeat and _is_page_break(area, head, preamble, start, repeat):
            frame.breaks.append((start, repeat.top, repeat.body))
        else:
            frame.stop = start
            return following
        floor = following.body
    return None


def _suspects(area: Area, head: Head) -> Iterator[int]:
    """Positions at which another header may stand, in windows that grow, so that many small tables stay cheap."""
    start, size = head.body, 256
    while start < len(area):
        stop = min(len(area), start + size)
        yield from (start + np.flatnonzero(_unlike_body(area, head, start, stop))).tolist()
        start, size = stop, size * 4


def _unlike_body(area: Area, head: Head, start: int, stop: int) -> Mask:
    """Rows with words where the table has none; in a table that is no list of records, also rows after a break."""
    profile, widths, figured = head.profile, area.widths[start:stop], area.figured[start:stop]
    kinds = area.kinds_in([col for col in area.cols if col not in profile.text_cols], start, stop)
    misplaced = ((kinds == Kind.TEXT) | (kinds == Kind.CUE)).any(axis=0)
    if profile.dated:
        return (misplaced & (~figured | (widths <= lines.CAPTION_CELLS))) | ((widths == 1) & area.gaps[start:stop])
    suspect = area.gaps[start:stop] | (misplaced & ~figured)
    suspect[1:] |= ((widths[:-1] == 1) & ~figured[:-1]) | area.cued[start : stop - 1]
    if not profile.figure_cols:
        suspect[:-1] |= figured[1:] & ~figured[:-1]
    if head.lines and (head.widest.figures or not profile.figure_cols):
        suspect |= area.equals(head.widest.first, head.widest.cells[head.widest.first], start, stop)
    return suspect & (widths > 1)


def _repeat_at(area: Area, head: Head, at: int, floor: int) -> Head | None:
    """The same header again, if its first or its widest row is at the position."""
    for known in (head.lines[0], head.widest) if head.lines else ():
        top = at - head.lines.index(known)
        if top >= floor and area.line(at).cells == known.cells:
            again = area.lines(top, top + len(head.lines))
            if [line.cells for line in again] == [line.cells for line in head.lines]:
                return Head(again, top + len(again), head.profile, head.signal)
    return None


def _head_at(area: Area, head: Head, at: int, floor: int) -> Head | None:
    """Another header, if one takes in the row at the position and is not just a damaged row of this table."""
    line = area.line(at)
    totalled = line.figures and line.kinds[line.first] is Kind.CUE
    if len(line.cells) < 2 or totalled or lines.is_caption(line) or (first := next_figures(area, at)) == at:
        return None
    near = first - at < _PREAMBLE_ROWS
    following = head_over_figures(area, _after_last_row(area, head.profile, floor, at), first) if near else None
    if following and following.top <= at < following.body:
        return following if _is_new(head, following, area.is_parted(at) or following.top < at) else None
    if line.figures or not area.is_parted(at) or lines.label_share(line) < 0.6:
        return None
    stop = min(following.top if following else first, at + _PREAMBLE_ROWS)
    following = head_over_text(area, at, stop, alone=False)
    return following if following and following.top == at else None


def _is_new(head: Head, following: Head, parted: bool) -> bool:
    """Whether the words over the next figures are a header. It takes less after a gap, a title or a total."""
    main, old, new = following.widest, head.profile, following.profile
    known = {text for line in head.lines for text in line.cells.values()}
    if main.first in old.figure_cols and all(map(lines.repeats_units, following.lines)):
        return False
    if not parted and old.cols == new.cols and lines.is_note(main):
        return False
    if main.figures:
        return main.cells[main.first] in known or (parted and _is_row_of_years(main))
    # A column that has a header but was empty in the sample may hold anything.
    unseen = labelled_cols(head.lines).difference(old.cols)
    over = {main.cells[col] for col in main.words if col not in old.text_cols and col not in unseen}
    familiar = sum(text in known for text in main.cells.values()) / len(main.cells)
    if max(familiar, lines.label_share(main)) >= 0.6:
        return parted or familiar >= 0.5 or bool(over)
    if old.dated and all(old.kinds.get(col) is kind for col, kind in new.kinds.items()):
        return False
    if parted and over and (familiar > 0 or lines.label_share(main) >= 0.5):
        return True
    # Where things are compared, one to a column, rows of words and rows of figures take turns.
    mixed = not old.sample or old.sample[0] > head.body + 1 or any(map(str.isdigit, "".join(over)))
    if mixed and not (parted or familiar or lines.label_share(main)) and old.cols == new.cols:
        return False
    return len(over) > 1 and labelled_cols(following.lines).issuperset(new.figure_cols[1:])


def _is_row_of_years(line: Line) -> bool:
    """2000 is as often an amount as a year, so there must be several, in order or under a label."""
    years = [line.cells[col] for col in line.figures]
    if len(set(years)) < 2 or not lines.lists_periods(line, line.figures):
        return False
    ordered = len(set(years)) > 2 and years in (sorted(years), sorted(years, reverse=True))
    return ordered or lines.label_share(line) == 1


def _resumed_at(area: Area, head: Head, at: int, preamble: list[Line]) -> Head | None:
    """The same header, borrowed, where a caption among the records names another account."""
    if not head.profile.dated or head.profile.fits(area.line(at)):
        return None
    body = next_figures(area, at)
    if body == len(area) or not 0 < body - at < 6 or not head.profile.is_dated(area.line(body)):
        return None
    between = area.lines(at, body)
    if all(lines.is_caption(line) or lines.alternates(line) for line in between):
        changed = captions.differ(preamble, between)
        return replace(head, body=body, borrowed=True) if changed else None
    return None


def _after_last_row(area: Area, profile: Profile, floor: int, top: int) -> int:
    """The position after the table's last row of data or total above `top`."""
    for at in range(top - 1, max(floor, top - _PREAMBLE_ROWS) - 1, -1):
        line = area.line(at)
        if profile.fits(line) or (not profile.figure_cols and len(line.cells) > 1 and not lines.is_caption(line)):
            return at + 1
    return max(floor, top - _PREAMBLE_ROWS)


def _preamble_start(area: Area, profile: Profile, preamble: list[Line], floor: int, top: int) -> int:
    """Where the notes of one table end and the titles of the next begin."""
    between = area.lines(_after_last_row(area, profile, floor, top), top)
    openings = {captions.opening(line) for line in preamble if not lines.is_rule(line)}
    if again := [line.at for line in between if preamble and captions.opening(line) == captions.opening(preamble[0])]:
        return again[0]
    attached = True
    for line in between:
        if captions.opening(line) in openings:
            return line.at
        attached = attached and not area.gaps[line.at] and bool(area.gaps[line.at + 1 : top].any())
        item = len(line.cells) > 1 and not lines.is_caption(line) and not profile.conflicts(line)
        if not (attached or item or lines.is_note(line) or area.cued[line.at]):
            return line.at
    return top


def _is_page_break(area: Area, head: Head, preamble: list[Line], start: int, repeat: Head) -> bool:
    """Whether nothing above the repeated header announces another table."""
    between = area.lines(start, repeat.top)
    if captions.differ(preamble, between):
        return False
    if any(wording.says("continued", line.text) for line in between):
        return True
    known = {line.text for line in preamble}
    titled = any(
        not (line.text in known or lines.is_note(line) or lines.is_caption(line) or lines.is_rule(line))
        and not wording.says("page", line.text)
        for line in between
    )
    total = next(filter(None, map(wording.total_word, area.line(start - 1).cells.values())), None)
    return not titled and (head.profile.dated or total is None or total.kind != "total")
