"""Every setting, read from `QCUEGRAPH_*` variables and checked at start."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, FilePath, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from qcuegraph.errors import BadSetting

PREFIX = "QCUEGRAPH_"
DEFAULT_TENANT = "default"
MB = 1 << 20

Count = Annotated[int, Field(ge=1)]
Seconds = Annotated[float, Field(gt=0)]
SidecarMode = Literal["rewrite", "shadow", "off"]


class Settings(BaseSettings):
    """docs/configuration.md describes each."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True)

    api_keys: Annotated[dict[str, str], NoDecode, Field(repr=False)] = {}  # key to tenant
    allow_anonymous: bool = False
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = ()
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    redis_url: Annotated[str | None, Field(pattern=r"^(rediss?(\+cluster)?|unix)://", repr=False)] = None
    queue_url: Annotated[str | None, Field(pattern=r"^rediss?://", repr=False)] = None
    ttl_s: Count = 86_400
    memory_store_mb: Count = 512
    graph_cache_mb: Count = 128
    page_cache_mb: Count = 128

    workers: Count | None = None
    ocr_engine: Literal["ppocr", "easyocr"] = "ppocr"
    ocr_languages: Annotated[tuple[str, ...], NoDecode] = ("en",)
    onnx_provider: str = "CPUExecutionProvider"
    page_timeout_s: Seconds = 120

    max_upload_mb: Count = 100
    max_megapixels: Count = 120
    max_pages: Count = 2000
    max_backlog: Count = 64

    scorer_path: FilePath | None = None
    vision_model: str = "google/owlvit-base-patch32"
    cache_dir: Path = Path("~/.cache/qcuegraph")

    reader_url: Annotated[str | None, Field(pattern=r"^https?://[^/?#\s]+[^?#\s]*$", repr=False)] = None
    reader_model: str | None = None
    reader_api_key: SecretStr | None = None
    reader_profile: str | None = None
    reader_profiles_path: FilePath | None = None
    reader_timeout_s: Seconds = 120
    reader_max_calls: Count = 32
    reader_instruction: str = "Give a very brief answer."
    reader_options: dict[str, Any] | None = None

    sidecar_mode: SidecarMode = "rewrite"
    sidecar_focus: bool = True
    sidecar_cache_mb: Count = 128
    sidecar_trial_share: Annotated[float, Field(ge=0, le=1)] = 0
    sidecar_trial_dir: Path | None = None

    @field_validator("sidecar_trial_share")
    @classmethod
    def _needs_shadow_mode(cls, value: float, others: ValidationInfo) -> float:
        """Whoever asks for a trial expects callers' requests to go out as they came."""
        if value and others.data.get("sidecar_mode") != "shadow":
            raise ValueError("a trial runs in shadow mode, so set QCUEGRAPH_SIDECAR_MODE=shadow too")
        return value

    @field_validator("queue_url")
    @classmethod
    def _needs_shared_store(cls, value: str | None, others: ValidationInfo) -> str | None:
        if value and not others.data.get("redis_url"):
            raise ValueError("workers find their files in the store, so QCUEGRAPH_REDIS_URL must be set too")
        return value

    @field_validator("ocr_languages", "allowed_hosts", mode="before")
    @classmethod
    def _split_names(cls, value: Any) -> Any:
        return tuple(value.replace(",", " ").split()) if isinstance(value, str) else value

    @field_validator("api_keys", mode="before")
    @classmethod
    def _split_keys(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        tenants: dict[str, str] = {}
        for entry in value.split(","):
            match = re.fullmatch(r"([A-Za-z0-9_.-]{1,64}):([!-~]+)", entry.strip())
            if not match:
                raise ValueError("expected tenant:key,tenant:key, where a tenant is letters, digits, '_', '.' or '-'")
            tenant, key = match.groups()
            if tenants.setdefault(key, tenant) != tenant:
                raise ValueError("two tenants have the same key")
        return tenants


def load_settings() -> Settings:
    """Reads the environment. Raises BadSetting, with the variable's name, for a value that is wrong."""
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise BadSetting("; ".join(faults)) from None
    except SettingsError:
        raise BadSetting(f"{PREFIX}READER_OPTIONS: expected a JSON object") from None
