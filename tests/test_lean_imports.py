import subprocess
import sys

import pytest

QUERY = "from ssh_guard.readonly.classify import classify; assert classify('psql -c \"select 1\"').verdict == 'read'"
SFTP = "import ssh_guard.transport.sftp"
IN_A_THREAD = "import threading; done = threading.Event(); threading.Thread(target=done.wait, daemon=True).start()"


def modules_after(*statements):
    code = "\n".join([*statements, "import sys; print(*sys.modules)"])
    return subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, check=True).stdout.split()


@pytest.mark.parametrize("use", [QUERY, SFTP])
def test_the_slow_parts_are_not_loaded(use):
    assert not {"importlib.metadata", "email", "cryptography"} & set(modules_after(use))


def test_a_later_import_gets_the_whole_of_each():
    later = "import paramiko; assert paramiko.Transport and paramiko.sftp.CMD_INIT and paramiko.__version__"
    assert "importlib.metadata" in modules_after(QUERY, SFTP, later)


@pytest.mark.parametrize("use", [QUERY, SFTP])
def test_nothing_stands_in_while_another_thread_could_import_it(use):
    assert "importlib.metadata" in modules_after(IN_A_THREAD, use)


def test_a_library_that_needs_more_of_its_metadata_still_loads(tmp_path):
    (tmp_path / "needy.py").write_text("from importlib.metadata import version")
    lean = "from ssh_guard.lean_imports import import_without_plugins; import_without_plugins('needy')"
    assert "needy" in modules_after(f"import sys; sys.path.append({str(tmp_path)!r})", lean, "import needy")
