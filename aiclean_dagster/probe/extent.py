"""Follows a table down from its header, across page breaks, to where the next one begins."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from aiclean_dagster.probe import captions, lines, wording
from aiclean_dagster.probe.area import Area, Line, Mask
from aiclean_dagster.probe.header import Head, find_head, head_over_figures, head_over_text, next_figures
from aiclean_dagster.probe.kinds import Kind
from aiclean_dagster.probe.profile import Profile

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
        following = _repeat_at(area, head, at, floor) or _head_at(area, head, at, floor)
        following = following or _resumed_at(area, head, at, preamble)
        if following is None:
            continue
        if following.borrowed and at == head.body:
            preamble = [*preamble, *area.lines(at, following.body)]
            floor = following.body
            continue
        start = _preamble_start(area, head.profile, preamble, floor, following.top)
        if following.signal == "repeated_header" and _is_page_break(area, head, preamble, start, following):
            frame.breaks.append((start, following.top, following.body))
            floor = following.body
            continue
        frame.stop = start
        return replace(following, signal=head.signal) if following.signal == "repeated_header" else following
    return None


def _suspects(area: Area, head: Head) -> Iterator[int]:
    """Positions at which another header may stand, in windows that grow, so that many small tables stay cheap."""
    start, size = head.body, 256
    while start < len(area):
        stop = min(len(area), start + size)
        yield from (start + np.flatnonzero(_unlike_body(area, head, start, stop))).tolist()
        start, size = stop, size * 4


def _unlike_body(area: Area, head: Head, start: int, stop: int) -> Mask:
    profile, widths, figured = head.profile, area.widths[start:stop], area.figured[start:stop]
    others = [col for col in area.cols if col not in profile.text_cols]
    kinds = area.kinds_in(others, start, stop)
    misplaced = ((kinds == Kind.TEXT) | (kinds == Kind.CUE)).sum(axis=0, dtype=np.int16)
    if profile.date_col is not None:
        return (misplaced > 0) & (~figured | (widths < 5)) | (widths == 1) & ~figured & area.gaps[start:stop]
    parted = area.gaps[start:stop].copy()
    parted[1:] |= (widths[:-1] == 1) | area.cued[start : stop - 1]
    suspect = parted | (misplaced > 0) & ~figured
    if not profile.figure_cols:
        suspect[:-1] |= figured[1:] & ~figured[:-1]
    if head.lines and (head.widest.figures or not profile.figure_cols):
        col, text = next(iter(head.widest.cells.items()))
        suspect |= area.equals(col, text, start, stop)
    return suspect & (widths > 1)


def _repeat_at(area: Area, head: Head, at: int, floor: int) -> Head | None:
    """The same header again, if its first or its widest row is at the position."""
    for known in (head.lines[0], head.widest) if head.lines else ():
        top = at - head.lines.index(known)
        if top >= floor and area.line(at).cells == known.cells:
            again = area.lines(top, top + len(head.lines))
            if [line.cells for line in again] == [line.cells for line in head.lines]:
                return Head(again, top + len(again), head.profile, "repeated_header")
    return None


def _head_at(area: Area, head: Head, at: int, floor: int) -> Head | None:
    """Another header, if one takes in the row at the position and is not just a damaged row of this table."""
    line = area.line(at)
    if len(line.cells) < 2 or lines.is_caption(line) or line.figures and next_figures(area, at) == at:
        return None
    start, first = _after_last_row(area, head.profile, floor, at), next_figures(area, at)
    parted = bool(area.gaps[at] or area.widths[at - 1] == 1 and not area.figured[at - 1] or area.cued[at - 1])
    following = head_over_figures(area, start, first) if first - at < _PREAMBLE_ROWS else None
    if following is None or not following.top <= at < following.body:
        stop = following.top if following else first
        convincing = parted and lines.label_share(line) >= 0.6 and not line.figures
        following = head_over_text(area, at, min(stop, at + _PREAMBLE_ROWS), alone=False) if convincing else None
        return following if following and following.top == at else None
    return following if _is_new(head, following, parted or following.top < at) else None


def _is_new(head: Head, following: Head, parted: bool) -> bool:
    main, old, new = following.widest, head.profile, following.profile
    known = {text for line in head.lines for text in line.cells.values()}
    familiar = sum(text in known for text in main.cells.values()) / len(main.cells)
    if main.first in old.figure_cols and all(map(lines.repeats_units, following.lines)):
        return False
    if main.figures:
        return familiar > 0 and main.cells[main.first] in known or parted and lines.lists_periods(main, main.figures)
    if max(familiar, lines.label_share(main)) >= 0.6:
        # A row of a text table may read like labels; a header also stands over figures that the table lacks.
        return parted or familiar >= 0.5 or any(col not in old.text_cols for col in main.words)
    same_columns = all(old.kinds.get(col) is kind for col, kind in new.kinds.items())
    if same_columns and old.date_col is not None:
        return False
    over = {main.cells[col] for col in main.words if col not in old.text_cols}
    return len(over) >= (1 if parted else 2) and all(col in main.cells for col in new.figure_cols[1:])


def _resumed_at(area: Area, head: Head, at: int, preamble: list[Line]) -> Head | None:
    """The same header, borrowed, where a caption among the records names another account."""
    if head.profile.date_col is None or head.profile.fits(area.line(at)):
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
        if profile.fits(line) or not profile.figure_cols and len(line.cells) > 1 and not lines.is_caption(line):
            return at + 1
    return max(floor, top - _PREAMBLE_ROWS)


def _preamble_start(area: Area, profile: Profile, preamble: list[Line], floor: int, top: int) -> int:
    """Where the notes of one table end and the titles of the next begin."""
    between = area.lines(_after_last_row(area, profile, floor, top), top)
    openings = {captions.opening(line) for line in preamble if not lines.is_rule(line)}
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
    return not titled and (head.profile.date_col is not None or total is None or total.kind != "total")
