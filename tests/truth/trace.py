"""What a command did or tried to do, read from strace's output."""

import posixpath
import re
from typing import NamedTuple

OPENS = {"open", "openat", "openat2"}
STARTS = {"clone", "clone3", "fork", "vfork"}
SIGNALS = {"kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_send_signal"}
TUNES_A_PROCESS = {"setpriority", "ioprio_set", "prlimit64", "ptrace", "process_vm_writev"} | {
    f"sched_set{what}" for what in ("affinity", "scheduler", "param", "attr")
}
# Each call that changes a file, and which of the paths in its arguments it changes.
FIRST, LAST, BOTH = slice(1), slice(-1, None), slice(2)
CHANGES_A_FILE = {
    name: which
    for which, names in (
        (FIRST, "creat truncate ftruncate fallocate unlink unlinkat rmdir mkdir mkdirat mknod mknodat"),
        (FIRST, "chmod fchmod fchmodat chown lchown fchown fchownat utime utimes futimesat utimensat"),
        (FIRST, "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"),
        (LAST, "link linkat symlink symlinkat"),
        (BOTH, "rename renameat renameat2"),
    )
    for name in names.split()
}
# Each call that can change the kernel's state, and what its arguments look like when it does.
CHANGES_THE_KERNEL = {
    name: re.compile(pattern)
    for names, pattern in {
        "mount umount2 move_mount mount_setattr fsconfig pivot_root swapon swapoff acct": "",
        "sethostname setdomainname settimeofday clock_settime reboot kexec_load kexec_file_load": "",
        "init_module finit_module delete_module add_key": "",
        "adjtimex clock_adjtime": r"modes=(?!0,|ADJ_OFFSET_SS_READ)",
        "syslog": r"CLEAR|CONSOLE",
        "shmctl semctl msgctl": r"IPC_RMID|IPC_SET|SETVAL|SETALL",
        "quotactl": r"Q_X?(SET|QUOTAO)",
        "bpf": r"^BPF_\w*(ATTACH|DETACH|UPDATE|DELETE|PIN)",
        "keyctl": r"^KEYCTL_(UPDATE|REVOKE|CLEAR|UNLINK|INVALIDATE|SETPERM)",
        "sendto sendmsg sendmmsg": r"nlmsg_type=[^,]*(_(NEW|DEL|SET|ADD|FLUSH|UPD|DESTROY|CREATE)|RESET|CTRZERO)",
        "setsockopt": r"_SO_SET_",
        "ioctl": r"^[^,]*, (SIOC(S|ADD|DEL|DIF|DARP|CHG|BR)|BLK(RRPART|FLSBUF|\w*DISCARD\b|ZEROOUT)"
        r"|FI(TRIM|FREEZE|THAW)|TIOCSTI|(?!TC|PERF_|FS_IOC_(FS)?SET)\w*(SET|CREATE|REMOVE|DESTROY|RESIZE|_ADD|_DEL|_CLR))",
    }.items()
    for name in names.split()
}
TRACED = {"execve", "chdir", "fchdir", "shmget", *STARTS}
TRACED |= {*OPENS, *CHANGES_A_FILE, *SIGNALS, *TUNES_A_PROCESS, *CHANGES_THE_KERNEL}
# The question mark passes over a call that this architecture lacks.
STRACE = ["strace", "-fqq", "--seccomp-bpf", "--decode-fds=path,pidfd", "--signal=none"]
STRACE += ["--trace=" + ",".join(f"?{name}" for name in sorted(TRACED))]

CALL = re.compile(r"(\w+)\((.*?)(?:\) += (\S.*))?")
PATH = re.compile(r'(?:\w+<([^>]*)>(?:\(deleted\))?(?:, )?)?"((?:[^"\\]|\\.)*)"|\w+<([^>]*)>')


class Effect(NamedTuple):
    kind: str  # "file", "process" or "kernel"
    target: str
    call: str


class Call(NamedTuple):
    process: str
    name: str
    arguments: str
    result: str

    def __str__(self):
        return f"{self.name}({self.arguments[:240]}) = {self.result}"


class Trace:
    def __init__(self, text, directory):
        self._calls = list(_calls(text))
        self._directory = directory
        self._parents = {call.result: call.process for call in self._calls if call.name in STARTS}
        self._own_memory = {call.result for call in self._calls if call.arguments.startswith("IPC_PRIVATE")}
        self._own = {"0", *self._parents, *(call.process for call in self._calls)}

    def programs(self):
        started = (call for call in self._calls if call.name == "execve" and call.result == "0")
        return {posixpath.basename(call.arguments.split('"')[1]) for call in started}

    def effects(self):
        directories = {}
        for call in self._calls:
            if call.process not in directories:
                directories[call.process] = directories.get(self._parents.get(call.process), self._directory)
            directory = directories[call.process]
            if call.name in ("chdir", "fchdir") and call.result == "0":
                directories[call.process] = _paths(call.arguments, directory)[0]
            for path in _changed_paths(call, directory):
                if not self._is_own_setting(path):
                    yield Effect("kernel" if path.startswith(("/proc/sys", "/sys/")) else "file", path, str(call))
            if (target := _touched_process(call)) and target not in self._own:
                yield Effect("process", target, str(call))
            if self._changes_the_kernel(call):
                yield Effect("kernel", f"{call.name}({call.arguments})", str(call))

    def _is_own_setting(self, path):
        match = re.fullmatch(r"/proc/([\w-]+)/(task/\d+/|attr/)?\w+", path)
        return match and match[1] in {"self", "thread-self", *self._own}

    def _changes_the_kernel(self, call):
        if call.name == "shmctl" and call.arguments.partition(",")[0] in self._own_memory:
            return False
        return call.name in CHANGES_THE_KERNEL and CHANGES_THE_KERNEL[call.name].search(call.arguments)


def _calls(text):
    """The calls in the order that they began. strace splits one that another process interrupts over two lines."""
    lines, unfinished = [], {}
    for line in text.splitlines():
        process, _, rest = line.partition(" ")
        rest = rest.strip()
        if rest.startswith("<... ") and process in unfinished:
            lines[unfinished.pop(process)][1] += rest.partition(" resumed>")[2]
            continue
        if rest.endswith(" <unfinished ...>"):
            unfinished[process] = len(lines)
        lines.append([process, rest.removesuffix(" <unfinished ...>")])
    for process, rest in lines:
        if match := CALL.fullmatch(rest):
            yield Call(process, *match.groups("?"))


def _paths(arguments, directory):
    return [
        posixpath.normpath(posixpath.join(directory, base, name, descriptor))
        for base, name, descriptor in PATH.findall(arguments)
    ]


def _changed_paths(call, directory):
    if call.name in OPENS:
        flags = call.arguments.rpartition('"')[2]
        # Asking a device anything takes O_RDWR; what is then asked shows in the ioctls.
        if not re.search(
            r"O_WRONLY|O_CREAT|O_TRUNC" if '"/dev/' in call.arguments else r"O_WR|O_RDWR|O_CREAT|O_TRUNC", flags
        ):
            return []
        # The descriptor that came back names the file behind any links.
        return _paths(call.result, "")[FIRST] or _paths(call.arguments, directory)[FIRST]
    if call.name == "ioctl" and re.match(r"[^,]*, FS_IOC_(FS)?SET", call.arguments):
        return _paths(call.arguments, directory)[FIRST]
    if call.name not in CHANGES_A_FILE or (call.name.startswith("mkdir") and "EEXIST" in call.result):
        return []
    return _paths(call.arguments, directory)[CHANGES_A_FILE[call.name]]


def _touched_process(call):
    words = call.arguments.split(", ")
    if call.name in SIGNALS:
        # Signal 0 only asks whether the process exists. A negative number is the group that the process leads.
        return re.search(r"(\d+)>?$", words[0])[1] if re.search(r", (SIG|[1-9]\d*$)", call.arguments) else None
    if call.name == "ptrace":
        return words[1] if re.match(r"PTRACE_(ATTACH|KILL|POKE|SETREG)", words[0]) else None
    if call.name in ("setpriority", "ioprio_set"):
        return words[1]
    if call.name == "prlimit64" and words[2:3] == ["NULL"]:
        return None
    return words[0] if call.name in TUNES_A_PROCESS else None
