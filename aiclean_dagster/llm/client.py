"""Calls to the configured model through litellm, metered, with errors in our own words."""

import logging
import math
import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import SecretStr

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.settings import Settings

Messages = list[dict[str, str]]

JOB_TOKENS = 4000
REPLY_TOKENS = 360
_MESSAGE_TOKENS = 8
# After this many calls in a row that the server fails, a batch stops calling it.
_MOST_FAILURES = 6
_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1, 20
_PIECES = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|\S|\n")


class ModelError(Refusal):
    """The model gave no usable answer. The text never quotes the provider, whose errors may echo the key."""

    def __init__(self, en: str, zh: str, *, passing: bool = True, pause_seconds: float = 0) -> None:
        super().__init__(en, zh)
        # Whether another try could help, and how long to wait before it.
        self.passing, self.pause_seconds = passing, pause_seconds


@dataclass
class Meter:
    """What one layout has cost."""

    calls: int = 0
    tokens: int = 0
    cost: float = 0
    seconds: float = 0


def estimate(messages: Messages) -> int:
    """Tokens, meant to err on the high side. The model's own tokenizer is not at hand."""
    pieces = [piece for message in messages for piece in _PIECES.findall(message["content"])]
    return math.ceil(sum(1.1 if piece.isascii() else 2 for piece in pieces)) + _MESSAGE_TOKENS * len(messages)


class Client:
    """One batch's line to the model. Threads may share it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._failures = 0

    def chat(self, messages: Messages, meter: Meter) -> str:
        """The text of one reply. A call that could take the meter past the job's tokens is not made."""
        size, settings = estimate(messages), self._settings
        if meter.tokens + size + REPLY_TOKENS > JOB_TOKENS:
            raise ModelError(
                f"another call could pass {JOB_TOKENS:,} tokens",
                f"再调用一次可能超过 {JOB_TOKENS} token",
                passing=False,
            )
        request = {"messages": messages, "max_tokens": REPLY_TOKENS, "response_format": {"type": "json_object"}}
        server = _server(settings.model, settings.api_base, settings.api_key)
        response = self._call(_litellm().completion, meter, size + REPLY_TOKENS, temperature=0, **request, **server)
        return _text(response)

    def embed(self, texts: Sequence[str], meter: Meter) -> list[list[float]]:
        """A vector for each text. The chat server's key goes to no other server."""
        settings = self._settings
        base, key = settings.embedding_api_base, settings.embedding_api_key
        if not base and not key:
            base, key = settings.api_base, settings.api_key
        size = estimate([{"content": text} for text in texts])
        server = _server(settings.embedding_model, base, key)
        response = self._call(_litellm().embedding, meter, size, input=list(texts), **server)
        vectors = [item["embedding"] for item in sorted(response.data, key=lambda item: item["index"])]
        if len(vectors) != len(texts):
            raise ModelError("it returned the wrong number of vectors", "返回的向量个数不对")
        return vectors

    def _call(self, endpoint: Callable[..., Any], meter: Meter, likely_tokens: int, **request: Any) -> Any:
        if self._failures >= _MOST_FAILURES:
            raise ModelError(
                "its server keeps failing, so it was not asked", "模型服务连续出错，未再调用", passing=False
            )
        start = time.perf_counter()
        meter.calls += 1
        try:
            response = endpoint(
                timeout=self._settings.model_timeout_seconds, max_retries=0, drop_params=True, **request
            )
        except Exception as error:
            self._failures += 1
            raise _explained(error) from None
        finally:
            meter.seconds += time.perf_counter() - start
        self._failures = 0
        meter.tokens += getattr(response.usage, "total_tokens", 0) or likely_tokens
        meter.cost += response._hidden_params.get("response_cost") or 0
        return response


def _server(model: str | None, base: str | None, key: SecretStr | None) -> dict[str, str | None]:
    # With no key, litellm would refuse a server that needs none, or hand it a provider's key from the environment.
    return {"model": model, "api_base": base, "api_key": key.get_secret_value() if key else base and "none"}


def _text(response: Any) -> str:
    choice = response.choices[0] if response.choices else None
    if choice and choice.finish_reason == "length":
        raise ModelError("its reply was cut off", "回复被截断")
    if not choice or choice.finish_reason == "content_filter" or not choice.message.content:
        raise ModelError("it declined to answer", "模型拒绝回答")
    return choice.message.content


def _explained(error: Exception) -> ModelError:
    litellm, status = _litellm(), getattr(error, "status_code", None)
    if isinstance(error, litellm.Timeout):
        return ModelError(
            "it timed out; see AICLEAN_MODEL_TIMEOUT_SECONDS", "调用超时，见 AICLEAN_MODEL_TIMEOUT_SECONDS"
        )
    if isinstance(error, litellm.RateLimitError):
        return ModelError("its rate limit was reached", "已达到调用频率上限", pause_seconds=_pause(error))
    if isinstance(error, litellm.ContentPolicyViolationError):
        return ModelError("it declined to answer", "模型拒绝回答", passing=False)
    if status in (401, 403):
        return ModelError(
            "its server refused the key; check AICLEAN_API_KEY", "密钥被拒绝，请检查 AICLEAN_API_KEY", passing=False
        )
    if isinstance(status, int) and 400 <= status < 500:
        return ModelError(
            f"the request was refused with status {status}; check the model's name and AICLEAN_API_BASE",
            f"请求被拒绝（状态码 {status}），请检查模型名称和 AICLEAN_API_BASE",
            passing=False,
        )
    return ModelError(
        "its server is out of reach or at fault; check AICLEAN_API_BASE",
        "模型服务无法连接或出错，请检查 AICLEAN_API_BASE",
    )


def _pause(error: Exception) -> float:
    asked = (getattr(error, "litellm_response_headers", None) or {}).get("retry-after", "")
    return min(int(asked), _LONGEST_PAUSE_SECONDS) if asked.isdecimal() else _PAUSE_SECONDS


@cache
def _litellm() -> Any:
    """litellm, imported on first use, fetching nothing of its own accord and printing nothing."""
    os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION")
    # Its log lines quote the provider's errors, and some go to standard output.
    logging.getLogger("LiteLLM").disabled = True
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    return litellm
