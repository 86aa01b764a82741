"""Where keys go, and which proxy is used. Only loopback servers get a request."""

import subprocess
import sys

import pytest

from colldate_bench.engines.hosted.anthropic_api import AnthropicApi
from colldate_bench.engines.hosted.openai_api import OpenAiApi
from colldate_bench.engines.hosted.route import Proxy, proxy_for
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError
from local_wiki import free_port
from scripted_server import Raw, ScriptedServer, error

BOTH = pytest.mark.parametrize("engine", ["openai", "anthropic"])
ACCOUNT = ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY")
REMOTE = "https://models.example/v1"


@pytest.fixture(autouse=True)
def _an_account_and_no_proxy(monkeypatch):
    for name in ACCOUNT:
        monkeypatch.setenv(name, f"private-{name}")
    for provider in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{provider}_CUSTOM_HEADERS", "X-Team: private-team")
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@BOTH
def test_a_server_of_ones_own_gets_nothing_of_the_providers_account(small, server, engine):
    assert small("--engine", engine).status == 0
    assert "private" not in str(server.headers)


@BOTH
def test_an_sdks_address_variable_is_an_address_like_any_other(bench, server, stored, tmp_path, monkeypatch, engine):
    monkeypatch.setenv(f"{engine.upper()}_BASE_URL", server.url)
    flags = ("--split", "fictional_record", "--limit", 1, "--out", tmp_path / "run")
    assert bench("--model", "scripted", "--engine", engine, *flags).status == 0
    assert "private" not in str(server.headers)
    assert stored("run.json")["setup"]["server"] == server.url
    assert stored("run.json")["observed"]["notes"]["own_server"] is True


@BOTH
def test_a_key_that_is_named_goes_to_that_server_alone(small, server, engine):
    small("--engine", engine, "--api-key-env", "OPENAI_API_KEY")
    assert server.authorization == "Bearer private-OPENAI_API_KEY"
    assert str(server.headers).count("private") == 1


def test_a_server_that_wants_a_key_is_answered_with_the_flag(small, server):
    server.fault = lambda body: error(401, "no")
    assert "--api-key-env" in small().err
    assert "Check the one in OPENAI_API_KEY" in small("--api-key-env", "OPENAI_API_KEY").err


@pytest.mark.parametrize("base_url", [None, "https://api.openai.com/v1/"])
def test_openai_would_get_the_key_the_organisation_and_the_project(base_url):
    api = OpenAiApi(EngineSettings(model="m", base_url=base_url))
    assert api.url == "https://api.openai.com/v1/chat/completions"
    expected = {
        "Authorization": "Bearer private-OPENAI_API_KEY",
        "OpenAI-Organization": "private-OPENAI_ORG_ID",
        "OpenAI-Project": "private-OPENAI_PROJECT_ID",
    }
    assert api.headers().items() >= expected.items()


def test_anthropic_would_get_its_own_key(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", "api.anthropic.com")
    api = AnthropicApi(EngineSettings(model="m"))
    assert api.url == "https://api.anthropic.com/v1/messages"
    assert api.headers()["Authorization"] == "Bearer private-ANTHROPIC_API_KEY"
    assert "OPENAI" not in str(api.headers())


def test_a_redirect_takes_no_request_to_another_server(small, server):
    with ScriptedServer() as other:
        server.fault = lambda body: Raw("", 307, (("Location", f"{other.url}/chat/completions"),))
        result = small("--api-key-env", "OPENAI_API_KEY")
        assert (result.status, other.bodies) == (2, [])
        assert "redirects" in result.err


def test_a_query_stays_on_the_address(small, server):
    small("--base-url", f"{server.url}?api-version=7")
    assert set(server.paths) == {"/v1/chat/completions?api-version=7"}


@pytest.mark.parametrize("proxy", ["socks", "socks5h", "http"])
@pytest.mark.parametrize("variable", ["ALL_PROXY", "http_proxy"])
def test_no_proxy_comes_between_us_and_this_machine(small, monkeypatch, variable, proxy):
    monkeypatch.setenv(variable, f"{proxy}://127.0.0.1:{free_port()}")
    assert small().status == 0


@pytest.mark.parametrize("host", ["localhost", "api.localhost", "127.0.0.2", "0.0.0.0"])
def test_this_machine_is_known_under_its_other_names(monkeypatch, host):
    monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:1")
    assert proxy_for(f"http://{host}:8000/v1") is None


def test_a_socks_proxy_is_named_with_its_remedies_and_they_work(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks://ana:s3cret@127.0.0.1:1")
    with pytest.raises(InputError, match=r"ALL_PROXY.*https_proxy.*models\.example to NO_PROXY") as refusal:
        proxy_for(REMOTE)
    assert "s3cret" not in str(refusal.value)
    monkeypatch.setenv("https_proxy", "127.0.0.1:2")
    assert proxy_for(REMOTE) == Proxy("http://127.0.0.1:2", "https_proxy")
    monkeypatch.setenv("NO_PROXY", "models.example")
    assert proxy_for(REMOTE) is None


@pytest.fixture
def as_if_remote(monkeypatch):
    monkeypatch.setattr("colldate_bench.engines.hosted.route.is_this_machine", lambda host: False)


@pytest.mark.usefixtures("as_if_remote")
def test_a_remote_server_is_reached_through_the_proxy(small, server, monkeypatch):
    with ScriptedServer() as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://ana:pw@127.0.0.1:{proxy.server_port}")
        assert small().status == 0
        assert set(proxy.paths) == {f"{server.url}/chat/completions"}
        assert proxy.headers["Proxy-Authorization"] == "Basic YW5hOnB3"
    assert server.bodies == []


@pytest.mark.usefixtures("as_if_remote")
def test_a_dead_proxy_is_named(small, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    result = small()
    assert result.status == 2
    assert "HTTP_PROXY" in result.err


@pytest.mark.parametrize(
    "flags", [("--model", "acme/model"), ("--model", "acme/model-GGUF"), ("--model", "m", "--dataset", "acme/data")]
)
def test_a_socks_proxy_is_named_also_on_the_way_to_the_hub(tmp_path, monkeypatch, flags):
    monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:1")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    # In a new process, since the Hub's client is made only once.
    main = "import sys; from colldate_bench.cli import main; sys.exit(main())"
    result = subprocess.run([sys.executable, "-c", main, *flags], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 2
    assert "SOCKS proxy in ALL_PROXY" in result.stderr
