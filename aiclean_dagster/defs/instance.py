"""Dagster's home folder, its `dagster.yaml`, and opening the instance that they describe."""

import os
from pathlib import Path

import dagster as dg
from dagster._core.instance.ref import InstanceRef

from aiclean_dagster.store.home import Home

LOCATION = "aiclean"
DEFINITIONS = "aiclean_dagster.defs.definitions"
CASE_TAG = "case"

WORKSPACE = f"""\
load_from:
  - python_module:
      module_name: {DEFINITIONS}
      location_name: {LOCATION}
"""
CONFIG = f"""\
# Dagster's settings for aiclean. aiclean writes this file only where there is none, so edits stay.
storage:
  # The database in AICLEAN_DATABASE_URL, or else a SQLite file in Dagster's home.
  custom:
    module: aiclean_dagster.defs.storage
    class: HomeStorage
    config: {{}}
run_launcher:
  # Celery workers if AICLEAN_BROKER_URL is set, or else a process on this machine.
  module: aiclean_dagster.defs.workers
  class: Launcher
compute_logs:
  # Whatever a library prints could quote a cell.
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
run_queue:
  dequeue_interval_seconds: 1
  max_concurrent_runs: 4
  tag_concurrency_limits:
    - key: {CASE_TAG}
      value: {{applyLimitPerUniqueValue: true}}
      limit: 1
retention:
  sensor:
    purge_after_days: {{skipped: 1, success: 30, failure: 30}}
telemetry:
  enabled: false
nux:
  enabled: false
"""
# Capturing would redirect this process's own output, and start two more processes to do it.
_NO_CAPTURE = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}


def dagster_home(home: Home) -> Path:
    """The folder, with aiclean's `dagster.yaml` in it unless it has settings or a history of its own."""
    chosen = os.environ.get("DAGSTER_HOME")
    folder = Path(chosen).expanduser().resolve() if chosen else home.folder("dagster")
    if not (folder / "dagster.yaml").exists() and not (folder / "history").exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = folder / f"dagster.yaml.{os.getpid()}"
        draft.write_text(CONFIG, encoding="utf-8")
        draft.replace(folder / "dagster.yaml")
    return folder


def open_instance(home: Home) -> dg.DagsterInstance:
    """The home must be the environment's: Dagster builds the storage from that, here and in every other process."""
    ref = InstanceRef.from_dir(str(dagster_home(home)), overrides={"compute_logs": _NO_CAPTURE})
    return dg.DagsterInstance.from_ref(ref)
