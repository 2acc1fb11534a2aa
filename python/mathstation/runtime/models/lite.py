"""Any provider or local endpoint, through litellm."""

from __future__ import annotations

import gc
import json
import os
import threading
import warnings
from functools import cache, cached_property
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from pydantic_core import from_json, to_json

from mathstation.runtime.budget import Cost
from mathstation.runtime.extras import needing
from mathstation.runtime.models.protocol import (
    CHARACTERS_PER_TOKEN,
    ContextOverflow,
    ModelUnavailable,
    Reply,
    Request,
    ToolCall,
    TryAgain,
)
from mathstation.runtime.secrets import redactor

# Dollars per million input and output tokens, for a model whose price nobody has given.
ASSUMED_PRICE = (5.0, 25.0)
_CACHE_POINTS = ({"location": "message", "role": "system"}, {"location": "message", "index": -1})
_LASTING_STATUSES = (400, 401, 402, 403, 404, 422)
_IMPORTING, _LISTING = threading.Lock(), threading.Lock()


class ModelSettings(BaseModel):
    """A model, by its litellm name. A key is never part of this: it stays in the environment."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True
    )

    name: str = Field(min_length=1, max_length=200)
    api_base: str | None = None
    api_key_env: str | None = Field(None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    actions: Literal["tools", "json"] | None = None
    price: tuple[float, float] | None = None
    context_tokens: int = Field(300_000, ge=1000)
    output_tokens: int = Field(16_000, ge=16)
    longest_text: int | None = Field(None, ge=1)
    timeout: float = Field(600, gt=0)
    temperature: float | None = None
    reasoning_effort: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: object) -> object:
        return {"name": given} if isinstance(given, str) else given

    @field_validator("api_base")
    @classmethod
    def _plain_address(cls, address: str | None) -> str | None:
        parts = urlsplit(address or "")
        if address is not None and (parts.scheme not in ("http", "https") or not parts.hostname):
            raise ValueError("must be an address such as http://127.0.0.1:8080/v1")
        if "@" in parts.netloc or parts.query:
            raise ValueError("is stored with the run, so it may hold no password and no query")
        return address

    @field_validator("price")
    @classmethod
    def _not_negative(cls, price: tuple[float, float] | None) -> tuple[float, float] | None:
        if price and min(price) < 0:
            raise ValueError("must not be negative")
        return price

    @property
    def uses_tools(self) -> bool:
        """Local servers may ignore tools without a word, but all of them obey a schema."""
        return self.actions == "tools" if self.actions else self.api_base is None


@needing("models")
def _litellm() -> Any:
    with _IMPORTING:
        return _import_offline()


@cache
def _import_offline() -> Any:
    """Left alone, litellm downloads prices and tokenizers, and reads any `.env` that it finds."""
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    os.environ.setdefault("LITELLM_LOG", "CRITICAL")
    warnings.filterwarnings("ignore", "Pydantic serializer warnings")
    import httpx
    import litellm

    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True
    # Its own client has 100 connections, so a larger population would think in shifts.
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=20)
    litellm.client_session = httpx.Client(limits=limits, follow_redirects=True)
    gc.freeze()  # Every full collection would walk litellm's tables, for a fifth of a second.
    return litellm


@cache
def _listing(route: str) -> dict[str, Any]:
    """What litellm knew of a model before we told it anything."""
    try:
        return dict(_litellm().get_model_info(route))
    except Exception:  # litellm raises nothing narrower for an unlisted model.
        pass
    if route.startswith("openai/"):
        # It remembers no failed search of its tables, and would make a dozen for every call.
        given, made = (price / 1e6 for price in ASSUMED_PRICE)
        entry = {
            "litellm_provider": "openai",
            "mode": "chat",
            "input_cost_per_token": given,
            "cache_read_input_token_cost": given,
            "cache_creation_input_token_cost": given,
            "output_cost_per_token": made,
        }
        _litellm().register_model({route: entry}, add_to_provider_model_sets=False)
    return {}


class LiteModel:
    def __init__(self, settings: ModelSettings) -> None:
        self.name, self._settings = settings.name, settings
        self._redact = redactor(settings.api_key_env)

    @cached_property
    def _route(self) -> str:
        """An endpoint whose provider is not named speaks OpenAI's protocol."""
        named = self.name.partition("/")[0] in _litellm().provider_list and "/" in self.name
        return f"openai/{self.name}" if self._settings.api_base and not named else self.name

    @cached_property
    def _listed(self) -> dict[str, Any]:
        with _LISTING:
            return _listing(self._route)

    @cached_property
    def _listed_price(self) -> tuple[float, float] | None:
        rates = [self._listed.get(f"{side}_cost_per_token") or 0 for side in ("input", "output")]
        return (rates[0] * 1e6, rates[1] * 1e6) if any(rates) else None

    @property
    def context_tokens(self) -> int:
        wanted = self._settings.context_tokens
        return min(wanted, self._listed.get("max_input_tokens") or wanted)

    @property
    def _output_tokens(self) -> int:
        wanted = min(self._settings.output_tokens, self.context_tokens // 4)
        return min(wanted, self._listed.get("max_output_tokens") or wanted)

    def _usd(self, input_tokens: int, output_tokens: int) -> float:
        price = self._settings.price or self._listed_price or ASSUMED_PRICE
        return (price[0] * input_tokens + price[1] * output_tokens) / 1e6

    def most_cost(self, request: Request) -> Cost:
        # Lists of digits and signs can take a token for every two characters.
        tokens = _characters(request) // 2
        return Cost(self._usd(tokens, self._output_tokens), tokens + self._output_tokens)

    def complete(self, request: Request) -> Reply:
        arguments = self._arguments(request)
        try:
            response = _litellm().completion(**arguments)
            return self._reply(response, request)
        except _litellm().ContextWindowExceededError:
            raise ContextOverflow from None
        except Exception as error:
            raise self._failure(error) from None

    def _arguments(self, request: Request) -> dict[str, Any]:
        settings = self._settings
        arguments: dict[str, Any] = {
            "model": self._route,
            "messages": [dict(message) for message in request.messages],
            "api_base": settings.api_base,
            "api_key": self._key(),
            "max_tokens": self._output_tokens,
            "temperature": settings.temperature,
            "reasoning_effort": settings.reasoning_effort,
            "timeout": settings.timeout,
            "max_retries": 0,
            "drop_params": True,
        }
        if request.tools:
            arguments["tools"] = from_json(to_json(request.tools))  # litellm edits them.
            arguments["tool_choice"] = "none" if request.text_only else "auto"
        if request.schema:
            named = {"name": "reply", "schema": from_json(to_json(request.schema))}
            arguments["response_format"] = {"type": "json_schema", "json_schema": named}
        if "claude" in self._route or self._route.startswith("anthropic/"):
            arguments["cache_control_injection_points"] = [dict(point) for point in _CACHE_POINTS]
        return {name: value for name, value in arguments.items() if value is not None}

    def _key(self) -> str | None:
        """None leaves litellm to find the provider's usual variable."""
        if variable := self._settings.api_key_env:
            if not (key := os.environ.get(variable, "").strip()):
                raise ModelUnavailable(f"{self.name} needs a key in ${variable}, which is not set")
            return key
        if self._settings.api_base:
            usual = f"{self._route.partition('/')[0].upper()}_API_KEY"
            return os.environ.get(usual, "").strip() or "none"
        needs = _litellm().validate_environment(self._route)
        if not needs["keys_in_environment"] and needs["missing_keys"]:
            missing = " or ".join(f"${name}" for name in needs["missing_keys"])
            raise ModelUnavailable(f"{self.name} needs a key in {missing}, which is not set")
        return None

    def _reply(self, response: Any, request: Request) -> Reply:
        choice = response.choices[0]
        text, calls = choice.message.content or "", choice.message.tool_calls or []
        usage = getattr(response, "usage", None)
        # An endpoint that reports no usage must still count against the budget.
        written = len(text) + sum(len(call.function.arguments or "") for call in calls)
        counts = [max(0, getattr(usage, f"{s}_tokens", 0) or 0) for s in ("prompt", "completion")]
        input_tokens = counts[0] or _characters(request) // CHARACTERS_PER_TOKEN
        output_tokens = counts[1] or written // CHARACTERS_PER_TOKEN
        billed = response._hidden_params.get("response_cost") if all(counts) else None
        if self._settings.price or not billed or billed < 0:
            billed = self._usd(input_tokens, output_tokens)
        return Reply(
            text=self._redact(text),
            tool_calls=[
                ToolCall(
                    id=self._redact(call.id or f"call_{index}"),
                    name=self._redact(call.function.name or ""),
                    arguments=self._redact(call.function.arguments or "{}"),
                )
                for index, call in enumerate(calls)
            ],
            thinking=json.loads(
                self._redact(json.dumps(getattr(choice.message, "thinking_blocks", None) or []))
            ),
            cut_off=choice.finish_reason == "length",
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            usd=billed,
            price_assumed=not (self._settings.price or self._listed_price),
        )

    def _failure(self, error: Exception) -> Exception:
        cause = " ".join(self._redact(str(error)).partition("Traceback")[0].split())[:400]
        if getattr(error, "status_code", None) in _LASTING_STATUSES:
            return ModelUnavailable(f"{self.name} refused the request: {cause}")
        wait = str((getattr(error, "litellm_response_headers", None) or {}).get("retry-after", ""))
        return TryAgain(cause or type(error).__name__, int(wait) if wait.isdecimal() else 0)


def _characters(request: Request) -> int:
    """Contents are only measured, since writing a long dialogue out again would cost more."""
    contents = sum(len(message["content"] or "") for message in request.messages)
    rest = [{**message, "content": None} for message in request.messages]
    forms = to_json([request.tools, request.schema])
    return contents + len(json.dumps(rest, ensure_ascii=False)) + len(forms)
