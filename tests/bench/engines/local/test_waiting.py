"""A slow start says what it waits for, and slow work shows that it is alive."""

import logging
import threading
from queue import SimpleQueue

import huggingface_hub.constants
import pytest
from filelock import FileLock

import colldate_bench
from colldate_bench.engines.local import waiting
from colldate_bench.engines.local.model_files import find_file
from colldate_builder.support import terminal
from scripted_models import TINY_MODEL


def test_a_lock_in_the_hubs_cache_is_named_and_the_download_goes_on_after_it(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "FILELOCK_LOG_EVERY_SECONDS", 0.05)
    etag = huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(TINY_MODEL, "config.json")).etag
    path = tmp_path / ".locks" / f"models--{TINY_MODEL.replace('/', '--')}" / f"{etag}.lock"
    path.parent.mkdir(parents=True)
    lock = FileLock(path, thread_local=False)
    lock.acquire()
    rescue = threading.Timer(30, lock.release)  # Without the message, the test fails and does not hang.
    rescue.start()

    def release_once_named(record):
        lock.release()
        return True

    monkeypatch.setattr(waiting.logger, "filters", [release_once_named])
    with caplog.at_level(logging.WARNING):
        assert find_file(TINY_MODEL, "config.json", None).is_file()
    rescue.cancel()
    assert f"waiting for the lock {path}" in caplog.text


def test_slow_loading_is_named_at_once_and_again(monkeypatch):
    lines = SimpleQueue()
    monkeypatch.setattr(waiting, "notify", lines.put)
    monkeypatch.setattr(waiting, "_REMIND_EVERY", 0.01)
    with waiting.waiting_for("Loading m"):
        assert lines.get_nowait() == "Loading m ..."
        assert lines.get(timeout=30).endswith("so far")


def test_a_log_shows_progress_before_the_first_step_is_done(monkeypatch):
    lines = SimpleQueue()
    monkeypatch.setattr(terminal, "notify", lines.put)
    monkeypatch.setattr(terminal, "_FIRST_LINE_AFTER", 0.01)
    with terminal.progress("Prompts", 26, done=2) as advance:
        assert lines.get(timeout=30).startswith("Prompts: 2 of 26, after 0:00:")
        advance(13)
        while "2 of 26" in (line := lines.get(timeout=30)):
            pass
    assert line.startswith("Prompts: 15 of 26")


def test_the_time_left_allows_for_long_prompts_that_come_last(monkeypatch):
    now = 0.0
    lengths, ends = [], []
    pace_of = terminal.Pace

    def timed(work):
        timed.pace = pace_of(work, lambda: now)
        return timed.pace

    def takes_a_second_a_character(prompt):
        nonlocal now
        if (left := timed.pace.seconds_left()) is not None:
            ends.append(now + left)
        now += len(prompt)
        lengths.append(len(prompt))
        return "Nobody"

    monkeypatch.setattr(terminal, "Pace", timed)
    colldate_bench.run(takes_a_second_a_character, "formats", split="fictional_record", limit=1)
    assert max(lengths) > 10 * min(lengths)
    assert ends[-30:] == pytest.approx([now] * 30, rel=0.05)


@pytest.mark.parametrize(("delay", "burst"), [(0, 1), (300, 1), (0, 25), (300, 25)])
def test_the_time_left_is_right_after_a_slow_start_and_between_bursts(delay, burst):
    now = 0.0
    pace = terminal.Pace(400, lambda: now)
    assert pace.seconds_left() is None
    for done in range(100):
        now = delay + 10.0 * burst * (done // burst + 1)
        pace.advance(1)
    now += 4
    assert pace.seconds_left() == pytest.approx(300 * 10 - 4)
    assert str(pace) == "about 0:49:56 left"
