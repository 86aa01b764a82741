"""How to reach a model."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from colldate_builder.errors import InputError
from colldate_builder.support.checks import NonNegative, Positive, checked

Name = Annotated[str, Meta(min_length=1)]


class EngineSettings(msgspec.Struct, frozen=True, kw_only=True):
    """Each field is the `colldate-bench` flag of the same name."""

    model: Name
    engine: str = "auto"
    revision: str | None = None
    dtype: Literal["auto", "float32", "bfloat16", "float16"] | None = None
    quantize: Literal["int8"] | None = None
    engine_args: dict[str, Any] = {}
    trust_remote_code: bool = False
    device: str | None = None
    batch_tokens: Positive | None = None
    share_prefixes: bool = True
    batch_invariant: bool = False
    base_url: str | None = None
    api_key_env: str | None = None
    concurrency: Positive = 16
    timeout: Annotated[float, Meta(gt=0)] = 600.0
    retries: NonNegative = 6
    adapter: Name | None = None
    same_model: bool = False
    batch: bool = False


def checked_settings(settings: EngineSettings) -> EngineSettings:
    """Field by field, since `engine_args` may hold objects, such as the devices of a `device_map`."""
    if not isinstance(settings.engine_args, dict) or not all(isinstance(name, str) for name in settings.engine_args):
        raise InputError("engine_args must be a dict from names to values.")
    others = [field for field in msgspec.structs.fields(settings) if field.name != "engine_args"]
    values = {field.name: checked(getattr(settings, field.name), field.type, field.name) for field in others}
    return msgspec.structs.replace(settings, **values)
