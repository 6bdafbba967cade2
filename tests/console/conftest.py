import pytest

from tests.support.console import Console, chromium, has_chromium
from tests.support.needs import need


@pytest.fixture
def console(guard):
    return Console(guard)


@pytest.fixture
def api(console):
    console.sign_in()
    return console


@pytest.fixture
def app_host(guard, sshd, home):
    """A host `app` of the user's own, on which a change waits for a person."""
    sshd.trust(home)
    path = home / ".config/ssh-guard/hosts/app.env"
    path.parent.mkdir(parents=True)
    path.write_text(sshd.host_file(SSH_ACCESS="approve", SSH_ENVIRONMENT="prod"))
    return path


@pytest.fixture(scope="module")
def browser():
    need(has_chromium(), "Chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, console):
    """The console, signed in. A script that fails, breaks the content policy or calls elsewhere fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: console.origin not in request.url and faults.append(request.url))
        page.goto(console.link)
        page.get_by_role("heading", name="Waiting for you").wait_for()
        yield page
    assert not faults
