"""A throwaway Linux system to run commands in, as a root that has no power over the real one.

It has its own users, mounts, processes, IPC, host name and loopback-only network. /usr is the machine's, read-only;
/etc is a copy of what the caller may read there, or what anyone may when the caller is root; the rest is empty and in
memory. Of the devices it has only null, zero, full, random and its own terminals. It ends with the `with` block, or
with the process that made it.
"""

import ctypes
import functools
import json
import os
import subprocess
import sys
from pathlib import Path

ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin", "HOME": "/root", "USER": "root", "LOGNAME": "root", "LANG": "C.UTF-8"}
# Root's namespace gets a range of ids that nobody has, since the real id 0 could write to /proc/sys without privilege.
UNUSED_IDS = "0 1900000000 65536"
HAS_ACCOUNTS = os.geteuid() == 0  # Anyone else can map only one id, so has no user but root inside.

CLONE_USER_MOUNT_PID_NET_IPC_UTS_CGROUP = 0x7E020000
MS_RDONLY, MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_BIND, MS_REC, MS_PRIVATE = 1, 2, 4, 8, 4096, 16384, 262144
MNT_DETACH = 2


class NamespaceError(Exception):
    pass


class Namespace:
    """`layer` is a directory whose usr, etc and var lie over the system's. `shared` directories appear read-only."""

    def __init__(self, *, layer=None, shared=()):
        self._plan = json.dumps({"layer": layer and str(layer), "shared": [*map(str, shared)]})

    def __enter__(self):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-IS", __file__, self._plan]
        self._keeper = subprocess.Popen(command, **pipes, env=ENVIRONMENT, text=True, start_new_session=True)
        try:
            self._hear()
            _map_ids(Path(f"/proc/{self._keeper.pid}"))
            print(file=self._keeper.stdin, flush=True)
            self._init = int(self._hear())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._keeper.communicate()

    def command(self, *argv):
        """The argument list that runs `argv` inside."""
        keep_ids = [] if HAS_ACCOUNTS else ["--preserve-credentials"]
        kinds = ["--user", "--mount", "--pid", "--net", "--ipc", "--uts", "--cgroup"]
        return ["nsenter", *kinds, f"--target={self._init}", *keep_ids, "--", *argv]

    def run(self, *argv, **options):
        """As subprocess.run, with text captured, no input, no terminal and none of the caller's environment."""
        defaults = {"env": ENVIRONMENT, "capture_output": True, "text": True, "errors": "replace", "input": ""}
        return subprocess.run(self.command(*argv), start_new_session=True, **defaults | options)

    def path(self, inside):
        """Where the caller can read a file that is inside. To write one, use `run`."""
        return Path(f"/proc/{self._init}/root{inside}")

    def _hear(self):
        if line := self._keeper.stdout.readline():
            return line
        raise NamespaceError(self._keeper.stderr.read())


@functools.cache
def namespaces_work():
    try:
        with Namespace():
            return True
    except (NamespaceError, OSError):
        return False


def _map_ids(process):
    if not HAS_ACCOUNTS:
        (process / "setgroups").write_text("deny")
    for name, own in (("uid_map", os.geteuid()), ("gid_map", os.getegid())):
        (process / name).write_text(UNUSED_IDS if HAS_ACCOUNTS else f"0 {own} 1")


def _keep(layer, shared):
    """Make the namespace, and hold it until standard input ends."""
    _libc("unshare", CLONE_USER_MOUNT_PID_NET_IPC_UTS_CGROUP)
    print(flush=True)
    input()
    if init := os.fork():
        os.close(1)
        os.waitpid(init, 0)
        return
    init = os.readlink("/proc/self")
    _mount("none", "/", flags=MS_REC | MS_PRIVATE)
    # Opened now, as the way to them may be closed to the ids inside.
    layer = layer and _hold(layer)
    shared = {path: _hold(path) for path in shared}
    if HAS_ACCOUNTS:
        os.setgroups([])
    os.setresgid(0, 0, 0)
    os.setresuid(0, 0, 0)
    os.umask(0o022)
    _mount("root", "/tmp", "tmpfs", options="mode=755,size=1g")
    os.chdir("/tmp")
    _make_files(layer, shared)
    _make_kernel_files()
    _libc("pivot_root", b".", b".")
    _libc("umount2", b".", MNT_DETACH)
    os.chdir("/")
    os.closerange(3, 1024)
    # As process 1, bash reaps orphans, and its end is the end of all the others.
    os.execvp("bash", ["init", "-ec", f"ip link set lo up; hostname localhost; echo {init}; read"])


def _make_files(layer, shared):
    for name in ("usr", "etc", "root", "home", "opt", "srv", "run/lock", "var/log", "var/lib", "var/cache"):
        os.makedirs(name)
    for name in ("tmp", "var/tmp", "dev/shm"):
        os.makedirs(name)
        os.chmod(name, 0o1777)
    links = {name: f"usr/{name}" for name in ("bin", "sbin", "lib", "lib64")}
    for name, target in (links | {"var/run": "../run", "var/lock": "../run/lock"}).items():
        os.symlink(target, name)
    os.mkdir("dev/empty")  # An overlay with no upper layer needs two lower ones.
    copied = ["/etc"]
    if layer:
        _mount("usr", "usr", "overlay", MS_RDONLY, f"lowerdir={layer}/usr:/usr")
        copied += [f"{layer}/etc", f"{layer}/var"]
    else:
        _share("/usr", "usr")
    # cp's complaints are about the private files, which are meant to stay behind.
    subprocess.run(["cp", "-RPn", *copied, "."], stderr=subprocess.DEVNULL, close_fds=False)
    for path, held in shared.items():
        os.makedirs(f".{path}", exist_ok=True)
        _share(held, f".{path}")


def _make_kernel_files():
    for name in ("proc", "sys", "dev/pts"):
        os.mkdir(name)
    _mount("proc", "proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC)
    _mount("sys", "sys", "sysfs", MS_NOSUID | MS_NODEV | MS_NOEXEC | MS_RDONLY)
    _mount("pts", "dev/pts", "devpts", options="newinstance,ptmxmode=666")
    for name in ("null", "zero", "full", "random", "urandom", "tty"):
        Path("dev", name).touch()
        _mount(f"/dev/{name}", f"dev/{name}", flags=MS_BIND)
    streams = {"stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"}
    for name, target in (streams | {"fd": "/proc/self/fd", "ptmx": "pts/ptmx"}).items():
        os.symlink(target, f"dev/{name}")


def _share(source, target):
    """Unlike a bind mount, an overlay with no upper layer cannot be remounted for writing, and passes on no socket."""
    _mount("shared", target, "overlay", MS_RDONLY, f"lowerdir={source}:dev/empty")


def _hold(path):
    descriptor = os.open(path, os.O_PATH)
    os.set_inheritable(descriptor, True)
    return f"/proc/self/fd/{descriptor}"


def _mount(source, target, kind="", flags=0, options=""):
    _libc("mount", source.encode(), target.encode(), kind.encode(), ctypes.c_ulong(flags), options.encode())


def _libc(function, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}{arguments}: {os.strerror(ctypes.get_errno())}")


if __name__ == "__main__":
    _keep(**json.loads(sys.argv[1]))
