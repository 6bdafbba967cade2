"""Debian's builds of the programs, unpacked into a directory. No package's script runs, so no service starts."""

import fcntl
import hashlib
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CACHE = Path(__file__).parents[2] / ".cache" / "truth"
PACKAGES = Path(__file__).with_name("packages.txt")
BINS = ("bin", "sbin")

# The names that packages' scripts would have registered as alternatives.
ALTERNATIVES = {
    "nc": "nc.openbsd",
    "locate": "plocate",
    "lstopo": "lstopo-no-graphics",
    "traceroute": "traceroute.db",
    "sar": "sar.sysstat",
    "iotop": "../sbin/iotop-py",
    "klist": "klist.mit",
    "telnet": "inetutils-telnet",
    "yum": "dnf",
    "fd": "fdfind",
    "bat": "batcat",
    **{
        family + verb: "../sbin/xtables-nft-multi"
        for family in ("iptables", "ip6tables", "arptables", "ebtables")
        for verb in ("", "-save")
    },
}


def program_layer():
    """The directory with the listed packages, and whatever they need that this machine lacks."""
    layer, stamp = CACHE / "layer", CACHE / "stamp"
    for directory in ("archives/partial", "lists/partial", "unpacked", "empty", "layer/etc", "layer/var"):
        (CACHE / directory).mkdir(parents=True, exist_ok=True)
    wanted = hashlib.sha256(b"".join(Path(p).read_bytes() for p in (PACKAGES, __file__, "/var/lib/dpkg/status")))
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != wanted.hexdigest():
            _download()
            _unpack_all(layer)
            stamp.write_text(wanted.hexdigest())
    return layer


def debian_programs(layer):
    """The programs of the listed and the required packages. What else a machine has does not change the check."""
    listed = set(_listed())
    table = subprocess.check_output(["dpkg-query", "-Wf", "${Package} ${binary:Package} ${Priority}\n"], text=True)
    rows = [line.split(" ") for line in table.splitlines()]
    installed = [full_name for name, full_name, priority in rows if name in listed or priority == "required"]
    files = subprocess.run(["dpkg-query", "-L", *installed], capture_output=True, text=True).stdout.splitlines()
    for listing in CACHE.glob("unpacked/*.deb"):
        files += listing.read_text().splitlines() if listing.name.partition("_")[0] in listed else []
    names = {path.name for path in map(Path, files) if path.parent.name in BINS} | {"awk", "which", *ALTERNATIVES}
    return {name for name in names if any(os.path.lexists(f"{r}/usr/{d}/{name}") for r in ("", layer) for d in BINS)}


def _listed():
    return [name for line in PACKAGES.read_text().splitlines() for name in line.partition("#")[0].split()]


def _download():
    # The machine's apt.conf.d has hooks that clean and update its own directories, so only its way to a mirror is kept.
    settings = subprocess.check_output(["apt-config", "dump", "Acquire"], text=True)
    (CACHE / "apt.conf").write_text(
        f"""{settings}
        Dir::Etc::parts "{CACHE}/empty"; Dir::Etc::main "/dev/null"; Debug::NoLocking "true";
        Dir::Cache "{CACHE}"; Dir::State::lists "{CACHE}/lists"; Dir::Log "{CACHE}";
        """
    )
    # As a pattern, a name that another release lacks is passed over.
    patterns = [f"?exact-name({name})" for name in _listed()]
    for arguments in (["update"], ["install", "--download-only", "--no-install-recommends", "--no-upgrade", *patterns]):
        subprocess.run(["env", f"APT_CONFIG={CACHE}/apt.conf", "apt-get", "-qq", *arguments], check=True)


def _unpack_all(layer):
    for name in ("bin", "sbin", "lib", "lib64"):
        (layer / "usr" / name).mkdir(parents=True, exist_ok=True)
        _link(layer / name, f"usr/{name}")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda archive: _unpack(archive, layer), sorted(CACHE.glob("archives/*.deb"))))
    # The namespace's root is a stranger to these files.
    subprocess.run(["chmod", "-R", "u+w,a+rX", layer], check=True)
    for name, target in ALTERNATIVES.items():
        if (layer / "usr/bin" / target).exists():
            _link(layer / "usr/bin" / name, target)
    for tool in layer.glob("usr/lib/jvm/*/bin/*"):
        _link(layer / "usr/bin" / tool.name, Path("/") / tool.relative_to(layer))


def _unpack(archive, layer):
    listing = CACHE / "unpacked" / archive.name
    if not listing.exists():
        # Without their owners and modes, no file here is set-user-ID.
        tar = "tar -xv --keep-directory-symlink --no-same-owner --no-same-permissions"
        unused = " ".join(f"--exclude=./usr/share/{name}" for name in ("doc", "man", "locale"))
        script = f'umask 022; dpkg-deb --fsys-tarfile "$0" | {tar} {unused} -C "$1"'
        listing.write_bytes(subprocess.check_output(["bash", "-o", "pipefail", "-c", script, archive, layer]))


def _link(path, target):
    if not path.is_symlink() and not path.exists():
        path.symlink_to(target)
