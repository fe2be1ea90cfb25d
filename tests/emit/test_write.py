import os
import sys
import threading
from pathlib import Path

import pytest

from tests.support.spec_files import refusal
from toolc.emit import write as writing
from toolc.emit.read import digest
from toolc.emit.write import compare, recover, turn, write

OLD = {"a.py": "a = 1\n", "tools/b.py": "b = 1\n", "tools/gone.py": "c = 1\n"}
NEW = {"a.py": "a = 1\n", "tools/b.py": "b = 2\n", "tools/new.py": "d = 1\n"}
WRITTEN = {name: digest(text) for name, text in OLD.items()}


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "x_tools"
    write(folder, OLD, compare(folder, OLD, {}), force=False)
    return folder


def update(package, *, force=False, written=WRITTEN):
    write(package, NEW, compare(package, NEW, written), force=force)


def texts(package):
    walked = os.walk(package, followlinks=True)
    paths = (Path(folder, name) for folder, _, names in walked for name in names)
    return {path.relative_to(package).as_posix(): path.read_text() for path in paths}


def test_only_what_toolc_wrote_is_replaced_or_deleted(package):
    own = {"custom.py": "mine", "tools/notes.txt": "mine too"}
    for name, text in own.items():
        (package / name).write_text(text)
    update(package, force=True)
    assert texts(package) == NEW | own
    assert os.listdir(package.parent) == [package.name]


@pytest.mark.parametrize("name", [*OLD, "tools/new.py"])
def test_a_file_that_toolc_did_not_write_so_needs_force(package, name):
    (package / name).write_text("mine")
    before = texts(package)
    found = refusal(update, package)
    assert (found.code, found.place.file) == ("edited-file", str(package / name))
    assert texts(package) == before
    update(package, force=True)
    assert texts(package) == NEW


def test_line_endings_and_a_lost_file_are_no_edit(package):
    (package / "tools/b.py").write_bytes(b"\xef\xbb\xbfb = 1\r\n")
    (package / "a.py").unlink()
    update(package)
    assert texts(package) == NEW


def test_a_manifest_cannot_name_a_file_outside_for_deletion(package):
    outside = package.parent / "keep.txt"
    outside.write_text("kept")
    update(package, written=WRITTEN | {"../keep.txt": digest("kept")})
    assert outside.read_text() == "kept"


def test_a_linked_package_stays_linked(package):
    link = package.with_name("link")
    link.symlink_to(package)
    update(link)
    assert link.is_symlink() and texts(package) == NEW


def link_tools(package):
    kept = (package / "tools").rename(package.with_name("kept"))
    (package / "tools").symlink_to("../kept")
    return kept


def refuse_link(*_):
    raise OSError(1, "Operation not permitted")


@pytest.mark.parametrize("link", [os.link, refuse_link])
def test_the_users_files_and_folders_stay_the_same_ones(package, monkeypatch, link):
    monkeypatch.setattr(os, "link", link)
    (package / "logs").mkdir()
    with (package / "logs/agent.log").open("a") as log:
        before = {path: path.stat().st_ino for path in (package, package / "logs")}
        update(package)
        log.write("later")
    assert texts(package) == NEW | {"logs/agent.log": "later"}
    assert before == {path: path.stat().st_ino for path in before}


def test_a_file_created_during_the_update_is_kept(package, monkeypatch):
    def interrupted(*arguments, update=writing._update):
        (package / "tools/notes.txt").write_text("mine")
        update(*arguments)

    monkeypatch.setattr(writing, "_update", interrupted)
    update(package)
    assert texts(package) == NEW | {"tools/notes.txt": "mine"}


def test_a_linked_folder_is_guarded_and_updated(package):
    kept = link_tools(package)
    (kept / "b.py").write_text("mine")
    assert refusal(update, package).code == "edited-file"
    update(package, force=True)
    assert (package / "tools").is_symlink()
    assert texts(kept) == {"b.py": "b = 2\n", "new.py": "d = 1\n"}


def test_a_linked_folder_that_cannot_be_written_stays_as_it_was(package, monkeypatch):
    def link(file, to, link=writing._link):
        (refuse_link if Path(to).name == ".b.py.toolc-new" else link)(file, to)

    link_tools(package)
    monkeypatch.setattr(writing, "_link", link)
    assert refusal(update, package).code == "cannot-write"
    assert (package / "tools").is_symlink() and texts(package) == OLD


@pytest.mark.parametrize("linked", [True, False])
@pytest.mark.parametrize("can_swap", [True, False])
def test_at_every_moment_the_package_is_the_old_or_the_new(
    package, monkeypatch, can_swap, linked
):
    """What a kill would leave, once the next build has tidied up where it must."""
    if linked:
        link_tools(package)
    if not can_swap:
        monkeypatch.setattr(writing, "_exchange", lambda *_: False)
    elif sys.platform != "linux":
        pytest.skip("only Linux swaps two folders in one step")
    seen, aside = [], package.with_name(".x_tools.toolc-old")

    def look(frame, event, _):
        if frame.f_code.co_filename == writing.__file__:
            seen.append(texts(package if can_swap or package.exists() else aside))
            return look

    tracer = sys.gettrace()
    sys.settrace(look)
    try:
        update(package)
    finally:
        sys.settrace(tracer)
    assert (seen[0], seen[-1]) == (OLD, NEW)
    assert all(state in (OLD, NEW) for state in seen)


def test_a_package_that_a_kill_left_aside_is_put_back(package):
    package.rename(package.with_name(".x_tools.toolc-old"))
    package.with_name(".x_tools.toolc-new").mkdir()
    recover(package)
    assert texts(package) == OLD
    assert os.listdir(package.parent) == [package.name]


def test_a_full_disk_leaves_the_old_package(package, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    assert "No space left" in refusal(update, package).message
    assert texts(package) == OLD
    assert os.listdir(package.parent) == [package.name]


@pytest.mark.skipif(sys.platform == "win32", reason="folders cannot be locked")
def test_builds_take_turns(package):
    def other():
        with turn(package):
            update(package)

    with turn(package):
        (thread := threading.Thread(target=other)).start()
        thread.join(0.05)
        assert texts(package) == OLD
    thread.join()
    assert texts(package) == NEW
