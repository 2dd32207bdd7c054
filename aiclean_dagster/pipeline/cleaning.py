"""The main job: files in, tables out, as one batch."""

from collections.abc import Callable, Sequence

from aiclean_dagster.domain.job import BatchRecord, Job
from aiclean_dagster.library import templates
from aiclean_dagster.library.reading import ReadFile
from aiclean_dagster.match import Matcher
from aiclean_dagster.pipeline import intake, queries, settling
from aiclean_dagster.pipeline.batch import Batch
from aiclean_dagster.store import sheets
from aiclean_dagster.store.home import Home


def warm_up(home: Home) -> None:
    """Do, while the files are still being read, what the batch would otherwise start with."""
    Matcher(templates.load(home), [], {}).warm_up()


def clean(
    home: Home,
    case: str,
    files: Sequence[ReadFile],
    runner: Callable[[Batch], object] = Batch.run,
    on_step: Callable[[str], object] = lambda step: None,
) -> tuple[BatchRecord, list[Job]]:
    """Take the files in, and have `runner` take their batch through its steps."""
    with home.hold(case):
        with home.read() as db:
            known = case in sheets.cases(db)
        if known or home.case_path(case).exists():
            settling.recover(home, case)
        taken = intake.take_in(home, case, files, as_batch=True)
        assert taken.batch_id
        runner(Batch(home, taken.batch_id, taken.probed, on_step))
        return queries.outcome(home, taken.batch_id, taken.jobs)
