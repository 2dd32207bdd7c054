"""Files that arrive over HTTP. Their names are only labels: none of them chooses a place on the disk."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from aiclean_dagster import sheets as reader
from aiclean_dagster.domain.base import NotFound, Refusal
from aiclean_dagster.domain.job import BatchRecord, Job
from aiclean_dagster.domain.status import BatchStage
from aiclean_dagster.library.reading import ReadFile, Reading
from aiclean_dagster.pipeline import intake
from aiclean_dagster.pipeline.batch import open_batch
from aiclean_dagster.pipeline.errors import reason_for
from aiclean_dagster.store import batches, sheets
from aiclean_dagster.store.home import Home

_LONGEST_NAME = 500


class Upload:
    """The files of one request, and the passwords that came with them."""

    def __init__(self, home: Home, folder: Path) -> None:
        self.folder = folder
        self.passwords: list[str] = []
        self._home = home
        self._files: list[tuple[str, Path]] = []

    def keep(self, name: str, received: Path) -> None:
        """Take over a file that was written into `folder`. Enough of its name stays to tell a `.pdf` or a lock file."""
        label = re.sub(r"[\x00-\x1f\x7f]", " ", name.replace("\\", "/"))[-_LONGEST_NAME:] or "upload"
        plain = PurePosixPath(re.sub(r"[^\w.~$-]", "_", label.rpartition("/")[2]).rstrip(".") or "upload")
        place = self.folder / str(len(self._files)) / (plain.stem[:40] + plain.suffix[:12])
        place.parent.mkdir()
        received.replace(place)
        self._files.append((label, place))

    def read(self) -> list[ReadFile]:
        items = [
            item._replace(name=label + item.name.removeprefix(place.name))
            for label, place in self._files
            for item in reader.unpack([place.parent], self.folder, self.passwords)
        ]
        return Reading(self._home.files, self.folder, items, self.passwords).files()


@contextmanager
def receiving(home: Home) -> Iterator[Upload]:
    with home.files.scratch() as scratch:
        yield Upload(home, scratch)


def add(home: Home, case: str, upload: Upload) -> list[Job]:
    """Take the files in, and leave their sheets for the sensor."""
    files = upload.read()
    if not files:
        raise Refusal("The request holds no files.", "请求中没有文件。")
    return intake.take_in(home, case, files).jobs


def clean(home: Home, case: str, upload: Upload, start: Callable[[Home, int], object]) -> int:
    """Make one batch of the upload, or of the waiting sheets if it has no files, and have `start` run it.

    Returns the batch's id, which is that of a running batch if it already has all that was asked for.
    """
    files = upload.read()
    with home.lock("upload", case):
        if running := _running_with(home, case, files):
            return running.id
        batch_id = intake.take_in(home, case, files, as_batch=True).batch_id if files else _claim_waiting(home, case)
        assert batch_id
        _start(home, batch_id, start)
    return batch_id


def _running_with(home: Home, case: str, files: Sequence[ReadFile]) -> BatchRecord | None:
    readable = {file.sha256 for file in files if file.sheets}
    if files and not readable:
        return None
    with home.read() as db:
        for batch in batches.unfinished(db):
            if batch.case_id == case and readable <= {sheet.sha256 for sheet in sheets.of_batch(db, batch.id)}:
                return batch
    return None


def _claim_waiting(home: Home, case: str) -> int:
    with home.read() as db:
        waiting = [sheet.id for sheet in sheets.waiting(db, case)]
    if not waiting:
        raise NotFound(
            f'No files were sent, and no sheet waits in case "{case}".',
            f"未上传文件，案件“{case}”也没有待清洗的工作表。",
        )
    return open_batch(home, case, waiting)


def _start(home: Home, batch_id: int, start: Callable[[Home, int], object]) -> None:
    """A batch with no sheets ends at once; one that cannot start says why, and lets its sheets wait again."""
    with home.write() as db:
        sheet_ids = [sheet.id for sheet in sheets.of_batch(db, batch_id)]
        if not sheet_ids:
            batches.advance(db, batch_id, BatchStage.DONE)
            return
    try:
        start(home, batch_id)
    except Exception as error:
        with home.write() as db:
            batches.advance(db, batch_id, BatchStage.FAILED, reason_for(error))
            sheets.release(db, sheet_ids)
