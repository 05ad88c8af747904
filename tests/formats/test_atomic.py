import errno
import os
import stat
import time

import pytest
from formats.vti_files import write

from topopilot.errors import BadInput
from topopilot.formats.atomic import ABANDONED_AFTER_SECONDS, remove_abandoned, remove_leftovers, replacing
from topopilot.formats.source import open_source, refuse_inputs


def test_the_file_appears_whole_with_normal_permissions(tmp_path):
    path = tmp_path / "new" / "folder" / ("long" * 62 + ".csv")
    with replacing(path) as temporary:
        temporary.write_text("new")
        assert not path.exists()
        assert (temporary.parent, temporary.suffix, temporary.name[0]) == (path.parent, ".csv", ".")
    (tmp_path / "plain").touch()
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "new"
    assert path.stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_link_and_its_target_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link.csv"
    real.touch(0o600)
    link.symlink_to(real)
    with replacing(link) as temporary:
        temporary.write_text(temporary.suffix)
    assert link.is_symlink() and real.read_text() == ".csv" and stat.S_IMODE(real.stat().st_mode) == 0o600


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failure_keeps_the_old_file(tmp_path, failure):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(type(failure)) as caught, replacing(path) as temporary:
        temporary.write_text("half")
        raise failure
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
    assert not isinstance(failure, OSError) or (caught.value.filename, caught.value.errno) == (str(path), errno.ENOSPC)


def test_an_error_about_another_file_keeps_its_name(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"input\.vti"), replacing(tmp_path / "out.csv"):
        (tmp_path / "input.vti").read_bytes()


@pytest.mark.parametrize("name", ["folder.csv", "file/out.csv"])
def test_a_place_that_cannot_hold_the_file(tmp_path, name):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(OSError) as caught, replacing(tmp_path / name):
        pytest.fail("The work was started.")
    assert caught.value.filename == str(tmp_path / name)


def test_only_that_process_loses_its_leftovers(tmp_path):
    with pytest.raises(FileNotFoundError), replacing(tmp_path / "out.csv") as temporary:
        remove_leftovers(tmp_path, os.getpid() // 10)
        assert temporary.exists()
        remove_leftovers(tmp_path, os.getpid())
    remove_leftovers(tmp_path / "absent", os.getpid())


def test_another_machines_draft_stays_until_it_is_old(tmp_path):
    new, old, users = (
        tmp_path / f".topopilot-{name}.csv" for name in ("00000000-1-0000000a", "00000000-1-0000000b", "a")
    )
    for file in (new, old, users):
        file.touch()
    for file in (old, users):
        os.utime(file, (0, time.time() - 2 * ABANDONED_AFTER_SECONDS))
    remove_abandoned(tmp_path)
    assert set(tmp_path.iterdir()) == {new, users}


def test_an_input_is_refused_by_any_name(tmp_path):
    path = write(tmp_path / "data" / "f.vti")
    (tmp_path / "soft.csv").symlink_to(path)
    (tmp_path / "hard.vti").hardlink_to(path)
    (tmp_path / "alias").symlink_to(path.parent)
    for name in ("data/f.vti", "soft.csv", "hard.vti", "alias/f.vti", "data/../data/f.vti", "data/new/../f.vti"):
        with pytest.raises(BadInput, match=f"{(tmp_path / name).name} is an input"):
            refuse_inputs(tmp_path / name, [open_source(str(path))])
    refuse_inputs(tmp_path / "data" / "g.vti", [open_source(str(path))])


@pytest.mark.parametrize(
    ("series", "refused", "allowed"),
    [
        ("t1", ["t1/f2.vti", "t1/out.VTI", "alias/f2.vti"], ["t1/f2.csv", "t1/out/f2.vti", "f2.vti"]),
        ("t1/f*.vti", ["t1/f_0000.vti", "alias/f2.vti"], ["t1/out.vti"]),
        ("t*/f1.vti", ["t2/f1.vti"], ["out/f1.vti", "t2/f2.vti"]),
    ],
)
def test_an_output_must_not_join_a_series(tmp_path, series, refused, allowed):
    (tmp_path / "alias").symlink_to(write(tmp_path / "t1" / "f1.vti").parent)
    sources = [open_source(str(tmp_path / series))]
    for name in refused:
        with pytest.raises(BadInput, match="would become a step"):
            refuse_inputs(tmp_path / name, sources)
    for name in allowed:
        refuse_inputs(tmp_path / name, sources)
