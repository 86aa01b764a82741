"""`open_model`: the one way from what a user names to an engine. The back ends are the rows of `backends`."""

import importlib.util
import logging
import os
import pkgutil
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from colldate_bench.engines.address import address_of, check_address, recorded_address
from colldate_bench.engines.backends import BACKENDS, ENGINES, LOCAL_ENGINES
from colldate_bench.engines.custom import CustomEngine, is_engine
from colldate_bench.engines.engine_args import check_engine_args, recorded_options
from colldate_bench.engines.function import FunctionEngine
from colldate_bench.engines.gguf.files import find_gguf, names_gguf
from colldate_bench.engines.local.adapter import resolve_adapter
from colldate_bench.engines.local.checkpoint import recommended_sampling, resolve_weights
from colldate_bench.engines.protocol import Engine
from colldate_bench.engines.settings import EngineSettings, checked_settings
from colldate_bench.engines.setup import Sampling, Setup, checked_sampling, decoding_for
from colldate_builder.errors import InputError, option, unknown
from colldate_builder.support.checks import checked
from colldate_builder.support.diagnostics import notify
from colldate_builder.support.text import mend

logger = logging.getLogger(__name__)

ModelLike = str | EngineSettings | Engine | Callable[[str], str]


class Model(NamedTuple):
    """A model that is checked and named. Nothing is loaded or sent until `open` is called."""

    setup: Setup
    open: Callable[[], Engine]
    settings: EngineSettings | None = None

    @property
    def is_own(self) -> bool:
        """Whether it is the caller's own function or engine, which only its name tells from another."""
        return self.settings is None

    @property
    def has_moved(self) -> bool:
        """Whether the caller says that replies from another address are this model's too."""
        return self.settings is not None and self.settings.same_model


def installed(package: str) -> bool:
    """A mere folder of that name on the path, such as a checkout, has no origin."""
    spec = importlib.util.find_spec(package)
    return spec is not None and spec.origin is not None


def choose_engine(settings: EngineSettings) -> str:
    if settings.engine != "auto" and settings.engine not in BACKENDS:
        raise unknown("engine", settings.engine, ENGINES)
    if settings.base_url is not None:
        check_address(settings.base_url, option("base_url"))
        if settings.engine in LOCAL_ENGINES:
            local = option("engine", settings.engine)
            raise InputError(f"{local} runs in this process. For a server, give {option('base_url')} alone.")
    if settings.engine != "auto":
        return settings.engine
    if settings.base_url:
        return "openai"
    if names_gguf(settings.model):
        return "llama.cpp"
    return "vllm" if installed("vllm") and not settings.quantize else "transformers"


def _open_engine(name: str, settings: EngineSettings, weights: str | None) -> Engine:
    backend = BACKENDS[name]
    if not all(map(installed, backend.packages)):
        install = f'pip install ".[{backend.extra}]"'
        raise InputError(f"The {name} engine is not installed. In a clone of colldate, run: {install}")
    if backend.is_local:
        notify(f"Starting the {name} engine ...")  # Its libraries alone can take a minute on a network drive.
    factory: Callable[[EngineSettings, str | None], Engine] = pkgutil.resolve_name(f"{__package__}.{backend.factory}")
    return factory(settings, weights)


def _check_vllm_only(settings: EngineSettings, engine: str) -> None:
    is_parallel = settings.engine_args.keys() & {"tensor_parallel_size", "pipeline_parallel_size"}
    if engine != "vllm" and (is_parallel or settings.batch_invariant):
        raise InputError(
            f"Parallel sizes and {option('batch_invariant')} are vLLM's. "
            f"Add {option('engine', 'vllm')}, or leave them out."
        )


def _check_quantization(settings: EngineSettings, engine: str) -> None:
    if engine == "llama.cpp":
        changes = {"quantize": settings.quantize, "dtype": settings.dtype, "adapter": settings.adapter}
        for name, value in changes.items():
            if value:
                raise InputError(f"A GGUF file runs as it is stored. Leave out {option(name)}.")
    elif settings.quantize and engine != "transformers":
        raise InputError(f"{option('quantize')} needs {option('engine', 'transformers')}.")
    elif engine in LOCAL_ENGINES and names_gguf(settings.model):
        raise InputError(f"{settings.model} is a GGUF model. It needs {option('engine', 'llama.cpp')}.")


def _named_model(settings: EngineSettings, sampling: Sampling, clock: str, weights_optional: bool) -> Model:
    """Loads no weights. With `weights_optional`, a checkpoint that cannot be found is a warning."""
    engine = choose_engine(settings)
    _check_vllm_only(settings, engine)
    _check_quantization(settings, engine)
    is_local = BACKENDS[engine].is_local
    if settings.adapter and not is_local:
        raise InputError(f"{option('adapter')} needs a local engine. On a server, give its name as {option('model')}.")
    if settings.batch and is_local:
        raise InputError(f"{option('batch', True)} is for a provider's API. Give {option('engine')}, or leave it out.")
    decoding, seeds = decoding_for(sampling, {})
    check_engine_args(settings, is_local, decoding.thinking)
    options = recorded_options(settings, is_local)
    address = address_of(engine, settings.base_url)
    server = recorded_address(address) if address else None

    weights = adapter_weights = None
    if is_local:
        try:
            weights = find_gguf(settings)[0].weights if engine == "llama.cpp" else resolve_weights(settings)
            adapter_weights = resolve_adapter(settings.adapter) if settings.adapter else None
        except InputError as error:
            if not weights_optional:
                raise
            logger.warning("%s", error)
    if weights and engine != "llama.cpp" and (decoding.thinking or sampling.sampled):
        decoding, seeds = decoding_for(sampling, recommended_sampling(settings, weights))
    plain = Setup(settings.model, engine, weights, options, decoding, seeds, clock)
    setup = replace(plain, adapter=settings.adapter, adapter_weights=adapter_weights, server=server)
    return Model(setup, partial(_open_engine, engine, settings, weights), settings)


def _own_model(model: Any, sampling: Sampling, clock: str, name: str | None) -> Model:
    engine: Engine
    if is_engine(model):
        kind, engine = "custom", CustomEngine(model)
    elif callable(model) and not isinstance(model, type):
        kind, engine = "function", FunctionEngine(model)
    else:
        raise InputError(
            "model must be a Hub id or folder, EngineSettings, a function from a prompt to its reply, "
            f"or an object with the `answer` method of an Engine, not {model!r:.60}."
        )
    decoding, seeds = decoding_for(sampling, {})
    return Model(Setup(name or kind, kind, None, {}, decoding, seeds, clock), lambda: engine)


def _checked_text(text: object, name: str) -> str | None:
    if text is None:
        return None
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{name} must be text that is not empty, or be left out.")
    return mend(text)


def open_model(
    model: ModelLike,
    sampling: Sampling | None,
    clock: str,
    name: str | None = None,
    *,
    system: str | None = None,
    prompt: str | None = None,
    weights_optional: bool = False,
) -> Model:
    """Checks a model and its sampling, and raises `InputError` for anything that a command would refuse.

    Args:
        model: A Hub id or folder, `EngineSettings`, an `Engine`, or a function from a prompt to its reply.
        sampling: Decoding; None is greedy, with thinking off.
        clock: The day that a chat template is told it is.
        name: What to call a function or an engine.
        system: A system message to send before every prompt.
        prompt: The text of a template that replaces our wording. It is only recorded here.
        weights_optional: For a dry run: a checkpoint that cannot be found is only a warning.
    """
    sampling = checked_sampling(Sampling() if sampling is None else sampling)
    name = checked(name, str | None, "name")
    system = _checked_text(system, option("system"))
    prompt = _checked_text(prompt, option("prompt"))
    if isinstance(model, str | os.PathLike):
        model = EngineSettings(model=os.fspath(model))

    if isinstance(model, EngineSettings):
        opened = _named_model(checked_settings(model), sampling, clock, weights_optional)
    else:
        opened = _own_model(model, sampling, clock, name)
    if system and opened.setup.engine == "function":
        raise InputError("A function gets the prompt alone. Send the system message from inside it, or use an Engine.")
    return opened._replace(setup=replace(opened.setup, system=system, prompt=prompt))
