"""Starts a real MediaWiki on loopback, from Debian's package."""

import os
import secrets
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

MEDIAWIKI = Path(os.environ.get("MEDIAWIKI_DIR", "/usr/share/mediawiki"))
_SETTINGS = """
$wgPingback = false; $wgUseInstantCommons = false; $wgEnableEmail = false; $wgJobRunRate = 0;
$wgCacheDirectory = __DIR__ . '/cache'; $wgDBerrorLog = false; $wgDebugLogGroups = [];
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for_port(port, process, seconds):
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise RuntimeError(f"{process.args[0]} did not start")


@contextmanager
def local_wiki(folder, *exports, indexed=True):
    """Yields the address of api.php. The database is `folder / "db/wiki.sqlite"`.

    Only an `indexed` wiki knows its categories, templates and redirects, and can search.
    """
    port, environment = free_port(), dict(os.environ)

    def maintain(script, *arguments):
        program = ["php", MEDIAWIKI / "maintenance" / script, *arguments]
        subprocess.run(program, env=environment, check=True, capture_output=True)

    database = ["--dbtype", "sqlite", "--dbpath", folder / "db", "--dbname", "wiki", "--confpath", folder]
    site = ["--server", f"http://127.0.0.1:{port}", "--scriptpath", "", "--skins", "", "--pass", secrets.token_hex(12)]
    maintain("install.php", *database, *site, "TestWiki", "Admin")
    with (folder / "LocalSettings.php").open("a") as settings:
        settings.write(_SETTINGS)
    environment["MW_CONFIG_FILE"] = str(folder / "LocalSettings.php")
    for export in exports:
        maintain("importDump.php", "--no-updates", export)
    if indexed:
        maintain("refreshLinks.php")
        maintain("rebuildtextindex.php")
    program = ["php", "-S", f"127.0.0.1:{port}", "-t", MEDIAWIKI]
    with subprocess.Popen(program, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for_port(port, process, 30)
            yield f"http://127.0.0.1:{port}/api.php"
        finally:
            process.terminate()
