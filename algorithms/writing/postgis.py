"""Asks a PostgreSQL server what an address means, and swaps finished tables in.

One table has many spellings: by socket, host name or service, with a schema or without. Only the
server can tell, so addresses are never compared as text.
"""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from qgis.core import QgsDataSourceUri, QgsProviderConnectionException, QgsProviderRegistry

from ...core.errors import TaxonomyError
from ...core.files.sql_names import names_in, names_reached
from ...core.text import tr
from ..datasets import POSTGRES_PREFIXES, dataset_at
from ..reading.origins import Origin

_PATIENCE = "SET LOCAL lock_timeout = '10s'"  # an open edit session would block for ever
_NAME_BYTES = 63  # the server cuts longer names
# Tables that cannot be dropped on their own: parts of a partition, and what a view or a foreign
# key rests on. Views and the like are listed too, as they are not tables.
_BOUND = """
SELECT namespace.nspname::text, class.relname::text
FROM pg_class AS class JOIN pg_namespace AS namespace ON namespace.oid = class.relnamespace
WHERE class.relkind IN ('v', 'm', 'f', 'p')
   OR class.oid IN (SELECT inhrelid FROM pg_inherits UNION SELECT inhparent FROM pg_inherits)
   OR class.oid IN (SELECT confrelid FROM pg_constraint WHERE confrelid <> conrelid)
   OR class.oid IN (SELECT refobjid FROM pg_depend WHERE classid = 'pg_rewrite'::regclass)
   OR class.oid IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
"""
# The users' own functions and views, as one JSON list of [is a function, name, SQL].
_DEFINITIONS = """
SELECT coalesce(json_agg(json_build_array(is_function, name, body)), '[]')::text FROM (
    SELECT true, proname, prosrc, pronamespace, oid FROM pg_proc
    UNION ALL
    SELECT false, relname, pg_get_viewdef(oid), relnamespace, oid FROM pg_class WHERE relkind = 'v'
) AS definition (is_function, name, body, namespace, id)
WHERE namespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
  AND id NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
"""


@dataclass(frozen=True)
class ServerTable:
    database: str  # the same for every way of reaching it
    schema: str
    name: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"


def table_at(address: str) -> ServerTable:
    """The table that an address of QGIS's means. It need not exist."""
    uri = QgsDataSourceUri(address)
    schema = uri.schema() or _ask(address, "SELECT current_schema()::text")[0][0] or "public"
    name = uri.table().encode()[:_NAME_BYTES].decode(errors="ignore")
    return ServerTable(_database(address), schema, name)


def reads(origin: Origin, table: ServerTable) -> bool:
    """Whether a layer reads `table`, by the server's own plan, which sees through views."""
    address = origin.location
    plan = _plan(origin)
    steps = list(_steps(plan))
    if any(names_in(step.get("Remote SQL", "").replace('"', ""), [str(table)]) for step in steps):
        return True  # through a foreign table, whose server may well be this table's
    if _database(address) != table.database:
        return False
    scanned = [(step.get("Schema"), step.get("Relation Name")) for step in steps]
    return (table.schema, table.name) in scanned or _is_read_in_function(address, plan, table)


def _plan(origin: Origin) -> Any:
    query = origin.query  # the layer's filter, or all of its SQL
    if not query.lstrip().lower().startswith(("select", "with")):
        words = ["SELECT * FROM", _relation(origin.location, origin.table or "")]
        query = " ".join([*words, "WHERE", query] if query else words)
    plan = _ask(origin.location, f"EXPLAIN (VERBOSE, FORMAT JSON) {query}")[0][0]
    return json.loads(plan) if isinstance(plan, str) else plan


def _is_read_in_function(address: str, plan: Any, table: ServerTable) -> bool:
    """A plan names the functions that it calls, but only their source tells what they read."""
    definitions = {table.name: ""}
    functions = set()
    for is_function, name, body in json.loads(_ask(address, _DEFINITIONS)[0][0]):
        definitions[name] = f"{definitions.get(name, '')} {body}"  # one name may have several
        if is_function:
            functions.add(name)
    called = names_in(json.dumps(plan, ensure_ascii=False), functions)
    return table.name in names_reached([definitions[name] for name in called], definitions)


def is_bound(address: str, table: ServerTable) -> bool:
    """Whether it is a view or the like, or other things in the database depend on it."""
    return [table.schema, table.name] in _ask(address, _BOUND)


def draft_address(address: str, table: ServerTable) -> str:
    """Where to write first: a table of a new name, in the same schema."""
    uri = QgsDataSourceUri(address)
    uri.setSchema(table.schema)
    uri.setTable(f"geotaxonomy_{uuid.uuid4().hex[:12]}")
    return str(uri.uri(False))


@contextmanager
def swapped_in(drafts: Mapping[str, ServerTable]) -> Iterator[None]:
    """Gives each draft of one database its table's place. An error swaps them back."""
    server = next(iter(drafts))
    forth, back = [_PATIENCE], [_PATIENCE]
    earlier = []
    for address, table in drafts.items():
        draft = QgsDataSourceUri(address).table()
        aside = f"{draft}_earlier"
        forth += [
            _renaming("IF EXISTS", table.schema, table.name, aside),
            _renaming("", table.schema, draft, table.name),
        ]
        back += [
            _renaming("", table.schema, table.name, draft),
            _renaming("IF EXISTS", table.schema, aside, table.name),
        ]
        earlier.append(_quoted(table.schema, aside))
    _ask(server, "; ".join(forth))  # statements sent together are one transaction
    try:
        yield
    except BaseException:
        _ask(server, "; ".join(back))
        raise
    _drop(server, ", ".join(earlier))


def count_rows(address: str) -> int:
    return int(_ask(address, " ".join(["SELECT count(*) FROM", _relation(address, "")]))[0][0])


def drop_draft(address: str) -> None:
    _drop(address, _relation(address, ""))


def _drop(address: str, tables: str) -> None:
    with suppress(TaxonomyError):  # a table left over must not change how the run ends
        _ask(address, f"{_PATIENCE}; DROP TABLE IF EXISTS {tables}")


def _renaming(condition: str, schema: str, old: str, new: str) -> str:
    return f"ALTER TABLE {condition} {_quoted(schema, old)} RENAME TO {_quoted(new)}"


def _database(address: str) -> str:
    # No two servers start in the same microsecond, and any user may ask when one did.
    question = "SELECT extract(epoch FROM pg_postmaster_start_time()) || current_database()"
    return str(_ask(address, question)[0][0])


def _relation(address: str, gdal_layer: str) -> str:
    if address.lower().startswith(POSTGRES_PREFIXES):  # schema.table(geometry column)
        return _quoted(*gdal_layer.partition("(")[0].split(".", 1))
    uri = QgsDataSourceUri(address)
    if uri.table().startswith("("):  # a query
        return f"{uri.table()} AS layer"
    return _quoted(uri.schema(), uri.table())


def _quoted(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names if name)


def _steps(plan: Any) -> Iterator[dict[str, Any]]:
    if isinstance(plan, dict):
        yield plan
        plan = list(plan.values())
    if isinstance(plan, list):
        for part in plan:
            yield from _steps(part)


def _ask(address: str, sql: str) -> list[list[Any]]:
    """Through the library whose address it is, since each has settings that the other lacks."""
    try:
        if address.lower().startswith(POSTGRES_PREFIXES):
            with dataset_at(address, "read") as server, server.ExecuteSQL(sql) as rows:
                return [[row.GetField(0)] for row in rows]
        provider = QgsProviderRegistry.instance().providerMetadata("postgres")
        return list(provider.createConnection(address, {}).executeSql(sql))
    except (QgsProviderConnectionException, RuntimeError) as error:
        reason = " ".join(str(error).rpartition("ERROR:")[2].split()).rstrip(".")
    message = tr(
        "The database did not accept the output: {reason}. Check the connection and your rights, "
        "and that nobody is editing the table."
    )
    raise TaxonomyError(message.format(reason=reason))
