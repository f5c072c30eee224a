"""A PostGIS server of the tests' own, which listens only on a socket in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from samples import ROOT, unavailable

USER = "tester"


@dataclass(frozen=True)
class Database:
    programs: Path
    host: Path  # the socket's folder
    name: str

    @property
    def connection(self):
        """As QGIS spells it, and GDAL after "PG:"."""
        return f"dbname='{self.name}' host={self.host} port=5432 user='{USER}'"

    def sql(self, statements):
        """Runs SQL, and gives the rows of the result as lists of text."""
        command = [self.programs / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", self.connection]
        return [line.split("|") for line in _run(command, input=statements).splitlines()]

    def source(self, table, key="id", geometry="geom", schema="public"):
        """A table's address for the `postgres` provider."""
        shapes = f" ({geometry})" if geometry else ""
        return f"""{self.connection} key='{key}' table="{schema}"."{table}"{shapes}"""

    def uri(self, table, **parts):
        """A table's address for Processing, as an input or an output."""
        return f"postgres://{self.source(table, **parts)}"


@contextmanager
def running_server():
    """Gives the server's first database, from which others can be created."""
    prefix = Path(_run([ROOT / "scripts" / "postgis-env", "--where"]).strip())
    if not (prefix / ".stamp").exists():
        unavailable("no PostGIS server; run `make postgis`")
    programs = prefix / "bin"
    # Not pytest's folder: a socket's path has at most 107 bytes, and another user must enter it.
    folder = Path(tempfile.mkdtemp(prefix="geotaxonomy-postgis-", dir="/tmp"))
    owner = {"cwd": folder}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root
        shutil.chown(folder, "nobody")
        owner |= {"user": "nobody", "extra_groups": []}
    data = folder / "data"
    control = [programs / "pg_ctl", "--pgdata", data, "--log", folder / "log"]
    settings = f"-c listen_addresses='' -c unix_socket_directories={folder} -c fsync=off"
    try:
        choices = ["--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        _run([programs / "initdb", "--username", USER, *choices, data], **owner)
        _run([*control, "--options", settings, "start"], **owner)
        try:
            Database(programs, folder, "template1").sql("CREATE EXTENSION postgis")
            yield Database(programs, folder, "postgres")
        finally:
            _run([*control, "--mode=immediate", "stop"], **owner)
    finally:
        shutil.rmtree(folder)


def _run(command, **options):
    # QGIS's environment points PROJ and GDAL at its own data, which is not the server's.
    kept = ("PATH", "HOME", "XDG_CACHE_HOME", "GEOTAXONOMY_ENVS")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
