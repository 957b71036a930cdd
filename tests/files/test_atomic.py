import errno
import os
import subprocess
import sys

import pytest

from studio.errors import InkdeskError
from studio.files.atomic import atomic_write, write_atomically


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "drawing.ora"
    path.write_bytes(b"old")
    return path


def test_makes_folders_and_writes_text_as_utf8(tmp_path):
    path = tmp_path / "a" / "b" / ("猫" * 80 + ".svg")
    write_atomically(path, "猫")
    assert path.read_bytes() == "猫".encode()


def test_a_full_disk_leaves_the_old_file_and_no_litter(old):
    message = r"drawing\.ora: no space left"
    with pytest.raises(InkdeskError, match=message), atomic_write(old) as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


def test_a_kill_mid_save_leaves_the_old_file(old):
    script = (
        "import os, sys; from studio.files.atomic import atomic_write\n"
        "with atomic_write(sys.argv[1]) as file: file.write(b'half'); file.flush(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, old], check=False).returncode == 9
    assert old.read_bytes() == b"old"


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and permissions")
def test_links_and_permissions_survive(old):
    old.chmod(0o640)
    link = old.with_name("link.ora")
    link.symlink_to(old)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert old.read_bytes() == b"new"
    assert old.stat().st_mode & 0o777 == 0o640


def test_a_write_protected_file_is_not_replaced(old):
    old.chmod(0o444)
    if os.access(old, os.W_OK):
        pytest.skip("this user may write to any file")
    with pytest.raises(InkdeskError, match="read-only"):
        write_atomically(old, b"new")
    assert old.read_bytes() == b"old"


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(InkdeskError, match="is a folder"):
        write_atomically(tmp_path, b"new")
