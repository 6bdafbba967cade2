"""Network programs: where a call may go, and what the rendered call really does."""

import os
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ssh_guard.readonly.classify import classify


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(302 if self.path == "/away" else 200)
        self.send_header("Location", f"ftp://127.0.0.1:{self.server.server_port}/")
        self.end_headers()
        self.wfile.write(b"hello")

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with HTTPServer(("127.0.0.1", 0), Site) as server:
        server.requests = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def run(command, directory, **variables):
    judgement = classify(command)
    assert judgement.verdict == "read", judgement.reason
    return subprocess.run(
        ["bash", "-c", judgement.script],
        cwd=directory,
        env={"PATH": os.environ["PATH"], "HOME": str(directory), **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=20,
        check=False,
    )


def test_curl_sends_data_as_the_query_of_a_get(site, tmp_path):
    result = run(f"curl -sG {site.url}/q --data-urlencode 'a=b&c' -w ' %{{http_code}}'", tmp_path)
    assert (result.stdout, site.requests) == ("hello 200", ["/q?a=b%26c"])


def test_a_url_known_only_at_run_time_must_be_http(site, tmp_path):
    (tmp_path / "private").write_text("kept")
    assert run('curl -s "$url"', tmp_path, url=site.url).stdout == "hello"
    result = run('curl -s "$url"', tmp_path, url=f"file://{tmp_path}/private")
    assert (result.returncode, result.stdout) == (1, "")


def test_a_redirect_cannot_leave_http(site, tmp_path):
    result = run(f"curl -sSL -m 5 {site.url}/away", tmp_path)
    assert result.returncode == 1
    assert "ftp" in result.stderr


def test_socat_asks_a_socket(tmp_path):
    def answer():
        connection, _ = listener.accept()
        with connection:
            connection.sendall(b"asked " + connection.recv(100))

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(tmp_path / "s"))
        listener.listen()
        threading.Thread(target=answer, daemon=True).start()
        assert run("echo 'show stat' | socat -t 5 stdio ./s", tmp_path).stdout == "asked show stat\n"


def test_socat_does_not_write_to_a_path_that_is_no_socket(tmp_path):
    (tmp_path / "file").write_text("kept")
    for name in ("file", "missing"):
        assert run(f"echo 'show stat' | socat stdio ./{name}", tmp_path).returncode == 1
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "kept"}


@pytest.mark.parametrize(
    ("command", "destination"),
    [
        ("curl --url http://other/", "http://other/"),
        ("curl -x other:3128 localhost", "other:3128"),
        ("curl --resolve app:443:10.0.0.9 https://app", "app:443:10.0.0.9"),
        ("curl --connect-to ::other: localhost", "::other:"),
        ("dig -q other.example", "other.example"),
        ("whois -h other example.com", "other"),
        ("ldapsearch -x -H ldap://other", "ldap://other"),
        ("openssl s_client -connect other:443", "other:443"),
        ("openssl x509 -in http://other/cert", "http://other/cert"),
        ("keytool -printcert -sslserver other", "other"),
    ],
)
def test_an_option_that_redirects_a_request_is_a_destination(command, destination):
    assert destination in classify(command).destinations


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("curl --url http://169.254.169.254/latest/meta-data/iam/security-credentials/app", "secret"),
        ("curl -G http://metadata/computeMetadata/v1/instance/ -d recursive=true", "secret"),
        ('curl -H "${name}x: y" localhost', "unknown"),
        ("curl -H $'A: b\\r\\n\\r\\nPOST / HTTP/1.1' localhost", "unknown"),
        ("curl -XGET -H 'Content-Length: 0' -d '{}' localhost", "unknown"),
        ("curl -XGET -d flush_all localhost:11211", "unknown"),
        ("curl 'localhost/x?_method=DELETE'", "write"),
        ("wget -O- --header 'X-HTTP-Method: PUT' localhost", "write"),
        ("http localhost/x X-Method-Override:PUT", "write"),
        ("printf 'stats\\r\\nquit\\r\\n' | nc localhost 11211", "read"),
        ("printf 'stats\\nflush_all\\n' | nc localhost 11211", "unknown"),
        ("echo crst | nc localhost 2181", "unknown"),
        ("echo 'show tls-keys' | socat - /run/admin.sock", "unknown"),
    ],
)
def test_a_request_stays_a_question(command, verdict):
    assert classify(command).verdict == verdict
