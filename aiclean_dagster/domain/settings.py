"""Settings, from `AICLEAN_*` environment variables."""

from pathlib import Path

from pydantic import PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="AICLEAN_", env_ignore_empty=True, frozen=True)

    home: Path = Path(".aiclean")
    database_url: SecretStr | None = None
    # How long a load waits for a case that another process holds.
    lock_seconds: float = 600
    # A folder that the daemon takes files from, once they have not changed for so long.
    inbox: Path | None = None
    inbox_quiet_seconds: float = 10
    # A Celery broker; with one, runs go to `aiclean worker` processes.
    broker_url: SecretStr | None = None
    # The page and the API ask for it when it is set, and serve beyond loopback only then.
    token: SecretStr | None = None
    # Names by which the page may be reached besides this machine's own, separated by commas.
    allowed_hosts: str = ""
    upload_limit_mb: int = 4096
    # A litellm name. With none, nothing leaves the machine.
    model: str | None = None
    api_base: str | None = None
    api_key: SecretStr | None = None
    model_concurrency: PositiveInt = 3
    model_timeout_seconds: PositiveFloat = 60
    model_repair: bool = False
    # Send header words that the vocabulary does not know. They may be names.
    model_full_headers: bool = False
    embedding_model: str | None = None
    embedding_api_base: str | None = None
    embedding_api_key: SecretStr | None = None

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()
