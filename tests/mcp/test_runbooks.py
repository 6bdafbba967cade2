from ssh_guard.actions.runbooks import library
from ssh_guard.actions.runbooks.trust import Trust
from ssh_guard.config import trust
from tests.mcp.test_approval import Person


def add(site, name, text, trusted=False):
    (site.project / "ssh/runbooks").mkdir(exist_ok=True)
    (site.project / f"ssh/runbooks/{name}.md").write_text(text)
    if trusted:
        runbook = library.load(name, str(site.project))
        trust.accept(runbook.path, Trust(runbook, str(site.project)).terms)


def test_inspect_keeps_an_empty_answer_and_changes_nothing(site):
    add(site, "quiet", "```sh\ntrue\n```\n")
    add(site, "change", "---\nhost: lab\n---\n```sh\ntouch made\n```\n", trusted=True)
    call = site.connect()
    assert call("inspect", host="web", topic="network")["sections"]["addresses"]["data"]
    assert call("inspect", host="web", topic="quiet")["sections"]["step 1"]["data"] == ""
    assert call("inspect", host="lab", topic="change")["error_kind"] == "refused"
    assert not site.files()


def test_a_runbook_is_listed_shown_and_run(site):
    text = "---\nhost: web\nparams: {file: {pattern: '[a-z]+'}}\n---\n```sh\ntouch {{file}}\n```\n"
    add(site, "make", text, trusted=True)
    call = site.connect()
    assert call("runbook", action="list")["runbooks"][0]["trust"] == "trusted"
    assert call("runbook", action="show", name="make", params={"file": "a"})["steps"][0]["decision"] == "allow"
    assert call("runbook", action="run", name="make", params={"file": "a"})["steps"][0]["status"] == "ok"
    assert site.connect("--hosts", "lab")("runbook", action="run", name="make", params={"file": "b"})["error_kind"]
    assert site.files() == {"a"}


def test_a_confirmation_in_the_clients_dialog_runs_each_step_once(site, protocol):
    add(site, "two", "---\nhost: web\n---\n```sh\necho a >> log\n```\n```sh confirm\necho b >> log\n```\n", True)
    person = Person()
    call = site.connect(protocol=protocol, elicitation_callback=person)
    assert call("runbook", action="run", name="two")["exit_code"] == 0
    assert len(person.shown) == 1 and "echo b" in person.shown[0]
    assert (site.directory / "log").read_text() == "a\nb\n"
