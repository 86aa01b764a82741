"""Reaches the Hugging Face Hub, and uploads a folder to it."""

import os
from collections.abc import Sequence
from pathlib import Path

from colldate_builder.errors import ColldateError, InputError, first_line, option


def check_hub_proxy() -> None:
    """The Hub's client cannot even be made under a SOCKS proxy, and its error does not say which variable is meant."""
    proxies = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    socks = [name for name, value in proxies.items() if value.lower().startswith("socks")]
    if not socks:
        return
    from huggingface_hub import get_session

    try:
        get_session()
    except (ValueError, ImportError):
        raise InputError(
            f"The Hub's client cannot use the SOCKS proxy in {' and '.join(socks)}. Unset that for this command, "
            "or write it as socks5://HOST:PORT and run: pip install socksio"
        ) from None


def upload(
    folder: Path,
    files: Sequence[str],
    repo: str,
    message: str,
    *,
    pull_request_at: str | None = None,
    private: bool = False,
) -> str:
    """Publish a dataset, or with `pull_request_at` propose the files at that path. Returns the result's address."""
    from huggingface_hub import HfApi, get_token

    if repo.count("/") != 1:
        raise InputError(f"The Hub needs OWNER/NAME, such as your-name/colldate-swap, not {repo!r}.")
    if not get_token():
        raise InputError("No Hub token. Run `hf auth login`, or set HF_TOKEN.")
    check_hub_proxy()
    api, proposing = HfApi(), pull_request_at is not None
    try:
        if not proposing:
            api.create_repo(repo, repo_type="dataset", private=private, exist_ok=True)
        # A repository that exists keeps its visibility, whatever `create_repo` was asked.
        if private and not api.dataset_info(repo).private:
            raise InputError(
                f"{repo} exists and is public, so nothing was uploaded. "
                f"Make it private on the Hub, or give another {option('repo')}."
            )
        commit = api.upload_folder(
            repo_id=repo,
            repo_type="dataset",
            folder_path=folder,
            path_in_repo=pull_request_at,
            allow_patterns=list(files),
            commit_message=message,
            create_pr=proposing,
        )
    except InputError:
        raise
    except Exception as error:  # The client's errors share no base class.
        raise ColldateError(f"The upload to {repo} failed: {first_line(error)}") from error
    return commit.pr_url or commit.commit_url
