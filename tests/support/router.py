"""A scripted SSH server that answers as a RouterOS console would. It runs nothing, and serves SFTP from a directory."""

import os
import threading

import paramiko

from ssh_guard.demo.server import Server

ANSWERS = {
    "/system resource print": "  uptime: 1w2d\r\n  version: 7.15.3 (stable)\r\n  cpu-load: 3%\r\n",
    "/system identity print": "  name: edge\r\n",
    "/ip address print": "#   ADDRESS          INTERFACE\r\n0   192.168.88.1/24  bridge\r\n",
    ":put [/system resource get uptime]": "1w2d\r\n",
    "/export hide-sensitive": '/system script\r\nadd source="/tool fetch password=Tr0ub4dor-and-3"\r\n',
    "/interface print where rx-byte>100": "0  R ether1\r\n",
    "/interface disable numbers=ether5": "",
}
NEVER_ENDS = "/log print"
HANGS_UP = "/system reboot"


class Router(Server):
    """`commands` has all that it was asked to run."""

    def __init__(self, directory):
        self.files = directory / "files"
        self.files.mkdir(parents=True)
        self.key_path = directory / "key"
        self.commands = []
        self._round_trip = threading.Lock()
        super().__init__(directory, self.key_path)

    def host_file(self, **extra):
        values = {"SSH_HOST": self.host, "SSH_PORT": self.port, "SSH_USER": "admin", "SSH_KEY_PATH": self.key_path}
        return "".join(f"{key}={value}\n" for key, value in (values | {"SSH_DIALECT": "routeros"} | extra).items())

    def check_channel_exec_request(self, channel, command):
        self.commands.append(command.decode())
        threading.Thread(target=self._answer, args=(channel, command.decode()), daemon=True).start()
        return True

    def check_channel_subsystem_request(self, channel, name):
        paramiko.SFTPServer(channel, name, self, _Files).start()
        return True

    def _answer(self, channel, command):
        with self._round_trip:  # It ends only after the reply to the request, which must go first.
            channel.get_transport().global_request("keepalive@openssh.com")
        if command == NEVER_ENDS:
            channel.sendall(b"first line\r\n")
        elif command == HANGS_UP:
            channel.get_transport().close()
        else:
            channel.sendall(ANSWERS.get(command, "bad command name (line 1 column 2)\r\n").encode())
            channel.send_exit_status(0)
            channel.close()


def _call(function, *arguments):
    try:
        return function(*arguments) or paramiko.SFTP_OK
    except OSError as error:
        return paramiko.SFTPServer.convert_errno(error.errno)


class _Files(paramiko.SFTPServerInterface):
    """With none of OpenSSH's extensions, and a rename that replaces nothing."""

    def __init__(self, router):
        self._root = router.files

    def _local(self, path):
        return self._root / self.canonicalize(path).lstrip("/")

    def stat(self, path):
        return _call(lambda: paramiko.SFTPAttributes.from_stat(self._local(path).stat()))

    lstat = stat

    def list_folder(self, path):
        return [paramiko.SFTPAttributes.from_stat(each.stat(), each.name) for each in self._local(path).iterdir()]

    def open(self, path, flags, attributes):
        def opened():
            handle = paramiko.SFTPHandle(flags)
            mode = "wb" if flags & os.O_WRONLY else "rb"
            handle.readfile = handle.writefile = os.fdopen(os.open(self._local(path), flags), mode)
            return handle

        return _call(opened)

    def rename(self, path, new_path):
        if self._local(new_path).exists():
            return paramiko.SFTP_FAILURE
        return _call(os.rename, self._local(path), self._local(new_path))

    def remove(self, path):
        return _call(os.remove, self._local(path))

    def mkdir(self, path, attributes):
        return _call(os.mkdir, self._local(path))
