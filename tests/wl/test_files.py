"""A file appears whole or not at all."""

import errno
import os
import stat

import pytest

from wl.errors import InputError
from wl.files import require_writable, whole_file, whole_files, write_file


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "table.md"
    path.write_text("old")
    return path


def test_text_is_written_as_utf_8_with_its_own_line_ends(old):
    write_file(old, "± 1\n")
    assert old.read_bytes() == b"\xc2\xb1 1\n"
    assert list(old.parent.iterdir()) == [old]


def test_a_full_disk_leaves_the_old_file_and_names_it(old):
    full = pytest.raises(InputError, match=r"cannot write .*table\.md: No space")
    with full as raised, whole_file(old) as draft:
        draft.write_text("ne")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert isinstance(raised.value, OSError)
    assert (old.read_text(), list(old.parent.iterdir())) == ("old", [old])


def test_an_interrupt_leaves_none_of_several_files(old):
    with pytest.raises(KeyboardInterrupt), whole_files(old.parent) as scratch:
        (scratch / old.name).write_text("new")
        (scratch / "other").write_text("new")
        raise KeyboardInterrupt
    assert (old.read_text(), list(old.parent.iterdir())) == ("old", [old])


def test_a_link_stays_a_link_and_a_private_file_private(old):
    old.chmod(0o600)
    link = old.with_name("link.md")
    link.symlink_to(old)
    write_file(link, "new")
    assert link.is_symlink()
    assert (old.read_text(), stat.S_IMODE(old.stat().st_mode)) == ("new", 0o600)


def test_a_named_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    require_writable(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_file(pipe, "new")
        assert reader.read() == "new"
    assert pipe.is_fifo()


def test_the_check_beforehand_changes_nothing(old):
    require_writable(old)
    require_writable(old.with_name("new.md"))
    assert (old.read_text(), list(old.parent.iterdir())) == ("old", [old])
    for bad in (old.parent, old.parent / "missing" / "new.md", old / "new.md"):
        with pytest.raises(InputError, match="cannot write"):
            require_writable(bad)


def test_the_draft_is_a_sibling_with_the_usual_access(old):
    with whole_file(new := old.with_name("new.png")) as draft:
        assert (draft.parent, draft.suffix) == (old.parent, ".png")
    assert new.stat().st_mode == old.stat().st_mode


def test_an_input_is_not_written_over_under_any_name(old):
    (soft := old.with_name("soft.md")).symlink_to(old)
    (hard := old.with_name("hard.md")).hardlink_to(old)
    for name in (old, soft, hard):
        with pytest.raises(InputError, match="is an input"):
            require_writable(name, [None, "missing", old])
    require_writable(old.with_name("new.md"), [old])


def test_a_runs_own_files_are_not_written_over(tmp_path):
    (tmp_path / "run/tasks").mkdir(parents=True)
    for name in ("manifest.json", "predictions.csv", "tasks/0.npz"):
        (tmp_path / "run" / name).write_text('{"seal": ""}')
        (link := tmp_path / "link.png").unlink(missing_ok=True)
        link.symlink_to(tmp_path / "run" / name)
        with pytest.raises(InputError, match="in a run's folder"):
            require_writable(link)
    require_writable(tmp_path / "run/new.csv")
