"""The registry's table: a new back end is one file, and one row here. It imports nothing, for `--help`'s sake."""

from typing import NamedTuple


class Provider(NamedTuple):
    """The company behind an API, and the environment variables that its SDK documents."""

    address: str
    address_variable: str
    key_variable: str


class Backend(NamedTuple):
    """`factory` is `module:name` under `engines`. It takes the settings and the weights' commit, and gives an engine.

    It is imported only when it is opened, since these libraries take seconds to load.
    """

    factory: str
    is_local: bool = False
    extra: str = ""
    packages: tuple[str, ...] = ()
    provider: Provider | None = None


OPENAI = Provider("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY")
ANTHROPIC = Provider("https://api.anthropic.com/v1", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY")

BACKENDS = {
    "vllm": Backend("local.vllm_engine:VllmEngine", True, "vllm", ("vllm",)),
    "transformers": Backend(
        "local.transformers_engine:TransformersEngine", True, "local", ("torch", "transformers", "accelerate")
    ),
    "llama.cpp": Backend("gguf.engine:GgufEngine", True, "gguf", ("llama_cpp", "psutil")),
    "openai": Backend("hosted.openai_api:open_engine", provider=OPENAI),
    "anthropic": Backend("hosted.anthropic_api:open_engine", provider=ANTHROPIC),
}
ENGINES = ("auto", *BACKENDS)
LOCAL_ENGINES = tuple(name for name, backend in BACKENDS.items() if backend.is_local)
