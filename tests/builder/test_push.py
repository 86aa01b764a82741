from colldate_builder import store
from fake_hub import run_against_hub


def test_push_uploads_the_dataset_whole(shipped):
    process, uploaded = run_against_hub("colldate_builder", "push", "--repo", "someone/repo")
    assert process.returncode == 0, process.stderr
    assert uploaded == {name: (shipped.folder / name).read_bytes() for name in store.files_of(shipped)}


def test_push_needs_an_owner(build):
    result = build("push", "--repo", "colldate-swap")
    assert result.status == 2
    assert "OWNER/NAME" in result.err
