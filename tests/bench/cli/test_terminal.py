import pytest

import colldate_bench
from colldate_bench import Reply
from scripted_models import follows_collection_date, wordy


def flowing(text):
    return " ".join(text.split())


def test_the_finding_leads_then_a_table_then_an_example(ask, server):
    server.model = wordy(follows_collection_date)
    out = ask("--limit", 12).out
    assert out.startswith("paired_revision. Affected: ")
    assert out.index("Penalty") < out.index("One page, asked twice")
    assert "+100.0 [+100.0, +100.0]" in out
    assert "Order effect" not in out


@pytest.mark.parametrize("study", ["swap", "all"])
def test_the_summary_fits_80_columns(ask, study):
    out = ask("--limit", 12 if study == "swap" else 2, "--study", study, "--model", "m" * 120).out
    assert max(map(len, out.splitlines())) <= 80


def test_the_full_tables_are_a_flag_away(ask, bench, tmp_path):
    assert "Order effect" in ask("--limit", 2, "--full").out
    assert "Order effect" in bench("report", tmp_path / "run", "--full").out


def test_a_reply_stays_text(ask, server):
    server.model = lambda prompt: f"\x1b[2J[bold]{follows_collection_date(prompt)}"
    out = ask("--limit", 2).out
    assert "[2J[bold]" in out
    assert "\x1b" not in out


def test_a_likelihood_run_says_what_it_did_and_did_not_show(bench, tmp_path):
    class Scorer:
        notes = {}  # noqa: RUF012

        def answer(self, requests):
            for request in requests:
                is_favoured = request.continuation == follows_collection_date(request.prompt)
                yield Reply(request.key, "", logprob=-1.0 if is_favoured else -1.5)

    colldate_bench.run(Scorer(), "likelihood", split="fictional_record", limit=8, out=tmp_path, name="scorer")
    out = flowing(bench("report", tmp_path).out)
    assert out.startswith("fictional_record. Moved: ")
    assert "by -63% (" in out  # The margin falls by one nat.
    assert "older the next: 62.2%" in out
    assert "swapped: 37.8%" in out
    assert "Not measured: whether the answers that it writes change" in out
