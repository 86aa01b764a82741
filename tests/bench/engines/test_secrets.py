import base64
import html
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_bench.engines.secrets import HIDDEN, Scrubber, without_secrets
from colldate_bench.engines.settings import EngineSettings
from scripted_server import chat, error

BOTH = pytest.mark.parametrize("engine", ["openai", "anthropic"])
SECRET = "my-very-s3cret/ke+y"


@pytest.fixture
def everything_kept(tmp_path):
    """What a command printed and stored, as one text."""

    def read(result):
        files = [path.read_text() for path in (tmp_path / "run").iterdir()]
        return "\n".join([result.out, result.err, *files])

    return read


def echo_every_other(server):
    def fault(body):
        seen = json.dumps({name: value for name, value in body.items() if name in ("hf_token", "routes")})
        echoed = f"broke on {server.authorization} {seen}".replace("/", r"\/" if len(server.bodies) % 4 == 1 else "/")
        return error(500, echoed) if len(server.bodies) % 2 else None

    return fault


@BOTH
def test_the_key_is_sent_and_kept_nowhere(small, server, everything_kept, monkeypatch, engine):
    monkeypatch.setenv("KEY", SECRET)
    server.fault = echo_every_other(server)
    result = small("--engine", engine, "--api-key-env", "KEY", "--retries", 0, "--concurrency", 1)
    assert SECRET in server.authorization
    assert "broke on" in result.err
    assert "s3cret" not in everything_kept(result)


@pytest.mark.parametrize("argument", [f"hf_token={SECRET}", f'routes=[{{"Authorization": "Bearer {SECRET}"}}]'])
def test_a_key_in_an_engine_argument_is_sent_and_kept_nowhere(small, server, everything_kept, argument):
    server.fault = echo_every_other(server)
    result = small("--retries", 0, "--concurrency", 1, "--engine-arg", argument)
    assert SECRET in json.dumps(server.bodies[0])
    assert "broke on" in result.err
    assert "s3cret" not in everything_kept(result)


def test_a_key_that_comes_back_as_the_reply_is_kept_nowhere(small, server, everything_kept, monkeypatch):
    monkeypatch.setenv("KEY", SECRET)
    server.fault = lambda body: chat(f"Bad key {SECRET}", model=SECRET, reasoning=SECRET)
    assert "s3cret" not in everything_kept(small("--api-key-env", "KEY"))


def test_a_word_that_stands_in_for_a_key_is_left_in_replies(small, server, everything_kept, monkeypatch):
    monkeypatch.setenv("KEY", "ollama")
    server.model = lambda prompt: "I run in ollama"
    assert "I run in ollama" in everything_kept(small("--api-key-env", "KEY"))


@BOTH
def test_a_login_in_the_address_is_sent_and_kept_nowhere(small, server, everything_kept, engine):
    login = base64.b64encode(b"ana:s3cret@word").decode()
    server.fault = echo_every_other(server)
    address = server.url.replace("//", "//ana:s3cret%40word@")
    result = small("--engine", engine, "--base-url", address, "--retries", 0, "--concurrency", 1)
    assert server.authorization == f"Basic {login}"
    assert "s3cret" not in everything_kept(result)
    assert login not in everything_kept(result)


@pytest.mark.parametrize("host", ["127.0.0.1:port", "127.0.0.1:99999", "", "[::1", "127.0.0.1\u200b", "127.0.0.1 :1"])
def test_a_bad_address_gives_one_line_without_its_password(small, host):
    result = small("--base-url", f"http://ana:s3cret@{host}/v1")
    assert result.status == 2
    assert result.err.startswith("error: --base-url")
    assert "s3cret" not in result.err


@pytest.mark.parametrize("key", ["s3cret\u200b", "\ufeffs3cret", "s3cret\nmore"])
def test_an_invisible_character_in_a_key_is_named(small, monkeypatch, key):
    monkeypatch.setenv("KEY", key)
    result = small("--api-key-env", "KEY")
    assert result.status == 2
    assert "invisible" in result.err
    assert "s3cret" not in result.err


@pytest.mark.parametrize("flag", ["--api-key-env", "--engine-arg"])
def test_a_key_given_in_the_wrong_place_is_not_repeated(small, flag):
    result = small(flag, "gsk_s3cret")
    assert result.status == 2
    assert "s3cret" not in result.err


@pytest.mark.parametrize("status", [401, 500])
def test_a_servers_escape_codes_never_reach_the_terminal(small, server, status):
    server.fault = lambda body: error(status, "")._replace(body="\x1b[2Jgone\x07")
    result = small("--retries", 0)
    assert "gone" in result.err
    assert "\x1b" not in result.err + result.out


def test_a_tokenizers_tokens_are_no_secrets():
    options = {"eos_token": "</s>", "hf_token": "x", "proxy": ["http://ana:pw@host"]}
    assert without_secrets(options) == {"eos_token": "</s>", "proxy": ["http://[hidden]@host"]}


ECHOES = [
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text)[1:-1].replace("/", r"\/"),
    lambda text: json.dumps(text)[1:-1].replace("+", r"\u002B").replace("&", r"\u0026"),
    lambda text: repr(text)[1:-1],
]


@given(st.text("aZ9/+=-_&<'\"é% ", max_size=8), st.lists(st.sampled_from(ECHOES), max_size=3))
def test_a_key_is_hidden_however_often_it_was_escaped(middle, echoes):
    key = echoed = f"s3c{middle}ret"
    scrubber = Scrubber(EngineSettings(model="m"), key)
    for echo in echoes:
        echoed = echo(echoed)
    for spelling in (echoed, quote(key, safe=""), quote(quote(key, safe="")), html.escape(key)):
        assert scrubber.message(f"bad {spelling}.") == f"bad {HIDDEN}."
