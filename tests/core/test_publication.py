"""Files are published all together or not at all, under real locks where the system has them."""

import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path, PureWindowsPath

import pytest
from locks import held_open, snapshot
from samples import ROOT

from geotaxonomy.core.errors import Cancelled, TaxonomyError
from geotaxonomy.core.files import sqlite
from geotaxonomy.core.files.locking import folders_locked
from geotaxonomy.core.files.paths import same_data_set, same_file, sqlite_uri
from geotaxonomy.core.files.publication import Publication, write_texts

NEW = ["report.html", "a.shp", "a.shx", "a.dbf", "a.cpg"]
EARLIER = [*NEW, "a.qix", "a.PRJ"]


@pytest.fixture
def folder(tmp_path):
    for name in [*EARLIER, "a.qml", "b.dbf"]:
        (tmp_path / name).write_text("earlier")
    return tmp_path


@contextmanager
def published(folder):
    with Publication() as publication:
        drafts = {publication.draft(folder / name): folder / name for name in NEW[:2]}
        report, shapes = drafts
        report.write_text("new")
        for name in NEW[1:]:
            shapes.with_name(name).write_text("new")
        with publication.all_or_nothing():
            publication.move_in(drafts)
            yield


def test_all_parts_are_replaced_and_stale_ones_go(folder):
    with published(folder):
        pass
    texts = {path.name: path.read_text() for path in folder.iterdir()}
    assert texts == dict.fromkeys(NEW, "new") | {"a.qml": "earlier", "b.dbf": "earlier"}


@pytest.mark.parametrize("locked", EARLIER)
def test_one_locked_file_leaves_everything_as_it_was(folder, locked):
    before = snapshot(folder)
    with (
        held_open(folder / locked),
        pytest.raises(TaxonomyError, match=f"(?i)Could not write .*{locked}.*file open"),
        published(folder),
    ):
        pass
    assert snapshot(folder) == before


def test_a_later_failure_undoes_the_moves(folder):
    (folder / "report.html").unlink()
    before = snapshot(folder)
    with pytest.raises(Cancelled), published(folder):
        raise Cancelled
    assert snapshot(folder) == before


def test_an_earlier_file_that_cannot_be_put_back_is_kept_and_named(folder):
    lock = held_open(folder / "a.dbf")
    with pytest.raises(TaxonomyError, match=r"put back.*a\.dbf"), published(folder):
        lock.__enter__()
        raise Cancelled
    lock.__exit__(None, None, None)
    assert [path.read_text() for path in folder.glob(".geotaxonomy-*/*")] == ["earlier"]


def test_an_open_file_is_known_to_be_immovable(folder):
    before = snapshot(folder)
    with Publication() as publication, held_open(folder / "a.dbf"):
        assert not publication.can_move(folder / "a.dbf")
        assert publication.can_move(folder / "a.shp")
    assert snapshot(folder) == before


def test_texts_are_written_together_or_not_at_all(folder):
    before = snapshot(folder)
    for second in (folder / "absent" / "m.json", folder / "report.html", folder):
        with pytest.raises(TaxonomyError):
            write_texts([(folder / "report.html", "new"), (second, "new")])
        assert snapshot(folder) == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_a_draft_has_the_permissions_of_any_new_folder(tmp_path):
    (tmp_path / "plain").mkdir()
    with Publication() as publication:
        draft = publication.draft(tmp_path / "a.csv")
        assert draft.parent.stat().st_mode == (tmp_path / "plain").stat().st_mode


HOLDER = """
import sys, pathlib, checkout
checkout.load_package()
from geotaxonomy.core.files.locking import folders_locked
with folders_locked([pathlib.Path(sys.argv[1])], print):
    print("locked", flush=True)
    sys.stdin.read()
"""


def cancel():
    raise Cancelled


def test_a_second_process_waits_and_a_dead_one_holds_no_lock(tmp_path):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, "-c", HOLDER, str(tmp_path)]
    with subprocess.Popen(command, cwd=ROOT / "scripts", text=True, **pipes) as holder:
        try:
            assert holder.stdout.readline() == "locked\n"
            with pytest.raises(Cancelled), folders_locked([tmp_path], cancel):
                pass
        finally:
            holder.kill()
    with folders_locked([tmp_path, tmp_path / "."], cancel):
        pass
    assert not list(tmp_path.iterdir())


def test_threads_take_turns(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")

    def count():
        for _ in range(25):
            with folders_locked([tmp_path], lambda: None):
                counter.write_text(str(int(counter.read_text()) + 1))

    threads = [threading.Thread(target=count) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counter.read_text() == "100"


def test_one_file_under_two_names(folder):
    os.link(folder / "a.dbf", folder / "link.dbf")
    assert same_file(folder / "a.dbf", folder / "link.dbf")
    assert same_data_set(folder / "link.dbf", folder / "a.shp")
    assert not same_data_set(folder / "a.shp", folder / "b.dbf")


def test_files_differ_on_a_drive_without_inodes(folder, monkeypatch):
    status = os.stat_result((0o100666, 0, 0, 1, 0, 0, 7, 0, 0, 0))
    with monkeypatch.context() as drive:
        drive.setattr(Path, "stat", lambda *_, **__: status)
        assert not same_file(folder / "a.dbf", folder / "b.dbf")
        assert same_file(folder / "a.dbf", folder / "." / "a.dbf")


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\server\share\a #1.gpkg", "file:////server/share/a%20%231.gpkg?mode=ro"),
        (r"C:\maps\50%.gpkg", "file:///C:/maps/50%25.gpkg?mode=ro"),
    ],
)
def test_windows_paths_as_sqlite_wants_them(path, uri):
    assert sqlite_uri(PureWindowsPath(path), "ro") == uri


def database(path, script):
    with closing(sqlite3.connect(path)) as made:
        made.executescript(script)
    return path


def test_tables_are_followed_through_nested_views(tmp_path):
    path = database(
        tmp_path / "карта #1.gpkg",
        """CREATE TABLE "Old towns" (a); CREATE TABLE town (a); CREATE TABLE other (a);
        CREATE VIEW inner_view AS SELECT ST_X(a) AS x FROM [old TOWNS];
        CREATE VIEW outer_view AS SELECT * FROM inner_view""",
    )
    assert sqlite.tables_read(path, "Outer_view", "") == {"outer_view", "inner_view", "old towns"}
    assert sqlite.tables_read(path, "town", "a IN (SELECT a FROM other)") == {"town", "other"}


@pytest.mark.parametrize("name", ["rtree_survey", "gpkg_notes", "rtree_out_geom_2", "sqlitefile"])
def test_a_table_with_a_name_like_a_system_table_counts(tmp_path, name):
    path = database(
        tmp_path / "a.gpkg",
        """CREATE TABLE out (geom); CREATE TABLE rtree_out_geom_node (a);
        CREATE TABLE gpkg_geometry_columns AS SELECT 'out' table_name, 'geom' column_name""",
    )
    assert sqlite.holds_only(path, ["OUT"])
    assert not sqlite.holds_only(database(path, f"CREATE TABLE {name} (a)"), ["out"])
