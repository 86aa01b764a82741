from colldate_builder.dataset import store
from fake_hub import run_against_hub


def test_a_pushed_dataset_comes_back_whole(shipped):
    process, uploaded = run_against_hub("colldate_builder", "push", "--repo", "someone/repo")
    assert process.returncode == 0, process.stderr
    assert uploaded == {name: (shipped.folder / name).read_bytes() for name in store.files_of(shipped)}
    process, _ = run_against_hub("colldate_builder", "verify", "someone/repo", files=uploaded)
    assert "rows of edition 1.0 pass" in process.stdout, process.stderr


def test_push_needs_an_owner(build):
    result = build("push", "--repo", "colldate-swap")
    assert result.status == 2
    assert "OWNER/NAME" in result.err
