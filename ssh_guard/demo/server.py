"""A small SSH server on loopback. It runs commands as this user, for one key that it has just made."""

import logging
import os
import socket
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import IO, Self

import paramiko
from paramiko.common import AUTH_FAILED, AUTH_SUCCESSFUL, OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED, OPEN_SUCCEEDED

_CHUNK = 65536


class Server(paramiko.ServerInterface):
    host = "127.0.0.1"

    def __init__(self, home: Path, key_path: Path) -> None:
        self._home = home
        self._host_key = paramiko.ECDSAKey.generate()
        self._client_key = paramiko.ECDSAKey.generate()
        self._client_key.write_private_key_file(str(key_path))
        self._connections: list[paramiko.Transport] = []
        self._listener = socket.create_server((self.host, 0))
        self.port: int = self._listener.getsockname()[1]
        self.known_hosts_line = f"[{self.host}]:{self.port} {self._host_key.get_name()} {self._host_key.get_base64()}\n"

    def __enter__(self) -> Self:
        # paramiko logs an error when a client hangs up.
        logging.getLogger("paramiko").addHandler(logging.NullHandler())
        _start(self._accept)
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        for connection in self._connections:
            connection.close()

    def get_allowed_auths(self, username: str) -> str:
        return "publickey"

    def check_auth_publickey(self, username: str, key: paramiko.PKey) -> int:
        return AUTH_SUCCESSFUL if key == self._client_key else AUTH_FAILED

    def check_channel_request(self, kind: str, chanid: int) -> int:
        return OPEN_SUCCEEDED if kind == "session" else OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED

    def check_channel_exec_request(self, channel: paramiko.Channel, command: bytes) -> bool:
        _start(self._execute, channel, command)
        return True

    def _accept(self) -> None:
        while True:
            client, _ = self._listener.accept()
            connection = paramiko.Transport(client)
            self._connections.append(connection)
            connection.add_server_key(self._host_key)
            _start(connection.start_server, None, self)

    def _execute(self, channel: paramiko.Channel, command: bytes) -> None:
        process = subprocess.Popen(
            ["/bin/sh", "-c", command],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=self._home,
            env={"HOME": str(self._home), "PATH": os.environ.get("PATH", os.defpath)},
            start_new_session=True,  # The helper's launcher signals its whole process group.
        )
        _start(_feed, channel, process.stdin)
        outputs = [
            _start(_drain, process.stdout, channel.sendall),
            _start(_drain, process.stderr, channel.sendall_stderr),
        ]
        for output in outputs:
            output.join()
        status = process.wait()
        channel.send_exit_status(status if status >= 0 else 128 - status)
        channel.close()


def _feed(channel: paramiko.Channel, pipe: IO[bytes]) -> None:
    with pipe:
        while data := channel.recv(_CHUNK):
            pipe.write(data)


def _drain(pipe: IO[bytes], send: Callable[[bytes], None]) -> None:
    with pipe:
        while data := pipe.read(_CHUNK):
            send(data)


def _start(work: Callable[..., object], *arguments: object) -> Thread:
    def until_hang_up() -> None:
        with suppress(OSError, EOFError, paramiko.SSHException):
            work(*arguments)

    thread = Thread(target=until_hang_up, daemon=True)
    thread.start()
    return thread
