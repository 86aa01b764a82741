"""The released editions. A dataset is official because of its content hash, whatever it calls itself."""

import msgspec

from colldate_builder.support.files import DATA, read_toml

UNOFFICIAL = "custom"


class Edition(msgspec.Struct, frozen=True):
    """`folder` is where the edition is shipped; `about` goes on its card.

    `within` names a later edition that has all of this one's splits, with the same prompts and answers.
    """

    hash: str
    folder: str
    about: str
    within: str | None = None


def editions() -> dict[str, Edition]:
    """By name, oldest first."""
    return read_toml(DATA / "editions.toml", dict[str, Edition])


def latest_edition() -> str:
    """The name of the edition that every command uses by default."""
    return list(editions())[-1]


def widest_edition(name: str) -> str:
    """The last edition that asks all of this one's prompts. Results compare where this is the same."""
    edition = editions().get(name)
    return widest_edition(edition.within) if edition and edition.within else name


def edition_of(content_hash: str) -> str:
    for name, edition in editions().items():
        if edition.hash == content_hash:
            return name
    return UNOFFICIAL
