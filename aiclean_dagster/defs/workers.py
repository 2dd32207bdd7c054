"""Where the daemon's runs are carried out: in a process on this machine, or on Celery workers."""

import multiprocessing
import os
from collections.abc import Mapping
from typing import Any

import dagster as dg
from dagster._serdes import ConfigurableClassData

from aiclean_dagster.defs.serving import child_environment
from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.settings import Settings
from aiclean_dagster.store.home import Home


class Launcher(dg.DefaultRunLauncher):
    """Named in `dagster.yaml`, so that the file need not change with the setting, nor hold the broker's password."""

    @classmethod
    def from_config_value(cls, inst_data: ConfigurableClassData, config_value: Mapping[str, Any]) -> Any:
        broker = Settings().broker_url
        return celery_launcher(broker.get_secret_value(), inst_data) if broker else dg.DefaultRunLauncher(inst_data)


def celery_launcher(broker: str, inst_data: ConfigurableClassData | None = None) -> Any:
    try:
        from dagster_celery.launcher import CeleryRunLauncher
    except ImportError:
        raise Refusal(
            "AICLEAN_BROKER_URL is set, but Celery is not installed. Install aiclean[celery].",
            "已设置 AICLEAN_BROKER_URL，但未安装 Celery。请安装 aiclean[celery]。",
        ) from None
    backend = broker if broker.startswith("redis") else "rpc://"
    return CeleryRunLauncher("dagster", broker, backend, inst_data=inst_data)


def _allow_children(**_: object) -> None:
    """Celery's pool processes are daemonic, and such a process may not start the ones that read files."""
    multiprocessing.current_process().daemon = False


def work(home: Home, name: str, runs: int) -> None:
    """Serve the broker's queue until stopped. Each run has a new process, so it sees the newest tables."""
    if not home.settings.broker_url:
        raise Refusal(
            "Set AICLEAN_BROKER_URL, for example to redis://127.0.0.1:6379/0, here and where `aiclean serve` runs.",
            "请在本机和运行 `aiclean serve` 的机器上设置 AICLEAN_BROKER_URL，例如 redis://127.0.0.1:6379/0。",
        )
    os.environ.update(child_environment(home))
    # A pool process ends without tidying up. The readers' tracker does it instead, and would say so after every run.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    app = celery_launcher(home.settings.broker_url.get_secret_value()).celery
    from celery.signals import worker_process_init
    from dagster_celery.tasks import create_execute_job_task

    create_execute_job_task(app)
    worker_process_init.connect(_allow_children)
    # A run is acknowledged as it starts; one fetched ahead of time would wait while another worker is idle.
    app.conf.worker_disable_prefetch = True
    options = [f"--hostname={name}@%h", f"--concurrency={runs}", "--max-tasks-per-child=1", "--prefetch-multiplier=1"]
    app.worker_main(["worker", *options, "--loglevel=WARNING"])
