from colldate_builder.dataset import store
from colldate_builder.item import PAIRED
from fake_hub import FakeHub


def test_a_pushed_dataset_comes_back_whole(shipped):
    hub = FakeHub()
    pushed = hub.run("colldate_builder", "push", "--repo", "someone/repo")
    assert pushed.returncode == 0, pushed.stderr
    assert hub.files == {name: (shipped.folder / name).read_bytes() for name in store.files_of(shipped)}
    assert not hub.private

    verified = hub.run("colldate_builder", "verify", "someone/repo")
    assert f"rows of edition {shipped.manifest.edition} pass" in verified.stdout, verified.stderr


def test_push_can_create_a_private_repository(build, tmp_path):
    build("fictional", "--out", tmp_path, "--records", 1)
    hub = FakeHub()
    pushed = hub.run("colldate_builder", "push", tmp_path, "--repo", "someone/repo", "--private")
    assert pushed.returncode == 0, pushed.stderr
    assert hub.private


def test_nothing_private_is_pushed_to_a_public_repository(build, tmp_path):
    build("fictional", "--out", tmp_path, "--records", 1)
    hub = FakeHub()
    hub.private = False
    pushed = hub.run("colldate_builder", "push", tmp_path, "--repo", "someone/repo", "--private")
    assert (pushed.returncode, hub.files) == (2, {})
    assert "exists and is public" in pushed.stderr


def test_a_dataset_that_fails_verify_is_not_pushed(shipped, tmp_path):
    store.write_dataset(tmp_path, {PAIRED: shipped.splits[PAIRED][:1] * 2}, shipped.manifest.acquired)
    hub = FakeHub()
    pushed = hub.run("colldate_builder", "push", tmp_path, "--repo", "someone/repo")
    assert "occurs 2 times" in pushed.stderr
    assert hub.files == {}


def test_push_needs_an_owner(build):
    result = build("push", "--repo", "colldate-swap")
    assert result.status == 2
    assert "OWNER/NAME" in result.err
