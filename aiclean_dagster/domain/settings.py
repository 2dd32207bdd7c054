"""Settings, from `AICLEAN_*` environment variables."""

from pathlib import Path

from pydantic import SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="AICLEAN_", env_ignore_empty=True, frozen=True)

    home: Path = Path(".aiclean")
    database_url: SecretStr | None = None
    # How long a load waits for a case that another process holds.
    lock_seconds: float = 600

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()
