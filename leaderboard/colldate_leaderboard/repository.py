"""The address of the repository that takes submissions."""

import re
from importlib import metadata

from colldate_builder.errors import InputError, option

# It goes into links and into commands for a visitor to paste, so it holds no login and nothing that a shell reads.
_ADDRESS = re.compile(r"https://[\w.-]+(:\d+)?(/[\w.-]+)+", re.ASCII)


def _declared() -> str | None:
    """`Repository` under `[project.urls]` in pyproject.toml."""
    for line in metadata.metadata("colldate").get_all("Project-URL") or ():
        label, _, address = line.partition(", ")
        if label.lower() == "repository":
            return str(address)
    return None


def repository_address(given: str | None) -> str | None:
    """The given address, or else the project's own. None where the project declares none."""
    address = given or _declared()
    if address is None:
        return None
    address = address.strip().rstrip("/").removesuffix(".git")
    if not _ADDRESS.fullmatch(address):
        raise InputError(f"{option('repository')} takes a repository's web address, as in https://HOST/OWNER/NAME.")
    return address
