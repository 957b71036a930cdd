import shutil
import subprocess
import sys

import pytest

import studio
from tests.assistants.search.pictures import CAT, drawn, photo_folder


def on_a_read_only_disk(folder, *command):
    """Runs a command that alone sees `folder` mounted read-only. Permission bits would not stop root."""
    script = 'mount --bind -o ro "$0" "$0" && exec "$@"'
    line = ["unshare", "-rm", "sh", "-c", script, folder, *command]
    return subprocess.run(line, capture_output=True, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a private mount namespace")
def test_a_library_on_a_read_only_disk_is_searched_and_refuses_changes(tmp_path):
    (disk := tmp_path / "100% ?#猫").mkdir()
    if not shutil.which("unshare") or on_a_read_only_disk(disk, "true").returncode:
        pytest.skip("needs a private mount namespace")
    photos, library = photo_folder(tmp_path / "photos"), disk / "library.sqlite"
    studio.Library(library).index(photos, shape_only=True)
    drawn(CAT).save(sketch := tmp_path / "cat.png")
    inkdesk = disk, sys.executable, "-m", "studio"
    found = on_a_read_only_disk(*inkdesk, "search", sketch, "--top", "1", "--library", library)
    assert found.stdout.endswith("cat.jpg\n"), found.stderr
    refused = on_a_read_only_disk(*inkdesk, "index", "--shape-only", "--library", library)
    assert refused.returncode == 1 and "can be searched, but not changed" in refused.stderr
