"""`ssh-guard console` at a terminal, and a browser to open it in."""

import json
import re
import shutil
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import NamedTuple


class Response(NamedTuple):
    status: int
    headers: object
    text: str

    def json(self):
        return json.loads(self.text)


class Console:
    def __init__(self, guard, **options):
        self.terminal = guard.at_terminal("console", **options)
        self.session = ""
        self._read_link()

    def new_link(self):
        self.terminal.type("")
        self._read_link()
        return self.link

    def _read_link(self):
        self.terminal.expect("stops the console")
        links = re.findall(r"((http://127\.0\.0\.1:(\d+))/#(\S+))", self.terminal.screen)
        self.link, self.origin, self.port, self.token = links[-1]

    def request(self, method, path, body=None, **headers):
        """With the page's own headers, but for those given; None leaves one out."""
        headers = {"Origin": self.origin, "Authorization": f"Bearer {self.session}"} | headers
        with closing(HTTPConnection("127.0.0.1", int(self.port), timeout=60)) as connection:
            connection.request(method, path, body, {name: value for name, value in headers.items() if value})
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read().decode())

    def redeem(self, token):
        return self.request("POST", "/session", Authorization=f"Bearer {token}")

    def sign_in(self):
        self.session = self.redeem(self.token).json()["session"]

    def call(self, name, /, **fields):
        return self.request("POST", f"/api/{name}", json.dumps(fields))

    def converse(self, action, *answers, **fields):
        """The last reply, after giving each of `answers` to a question."""
        reply = self.call(action, conversation="c", **fields).json()
        for answer in answers:
            assert "question" in reply, reply
            reply = self.call("answer", conversation="c", number=str(reply["number"]), answer=answer).json()
        return reply


def has_chromium():
    return shutil.which("chromium") is not None


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        yield browser
