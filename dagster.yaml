# Dagster's settings for aiclean. aiclean writes this file only where there is none, so edits stay.
storage:
  # The database in AICLEAN_DATABASE_URL, or else a SQLite file in Dagster's home.
  custom:
    module: aiclean_dagster.defs.storage
    class: HomeStorage
    config: {}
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
    - key: case
      value: {applyLimitPerUniqueValue: true}
      limit: 1
retention:
  sensor:
    purge_after_days: {skipped: 1, success: 30, failure: 30}
telemetry:
  enabled: false
nux:
  enabled: false
