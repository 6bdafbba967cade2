"""Policy, judged by plans. Nothing here connects or runs."""

import pytest

from ssh_guard.agent_commands import CLIENT_MARKERS
from ssh_guard.config.errors import ConfigError
from ssh_guard.config.policy import Policy
from tests.support.policy import Setup

WRITE = "touch x"


@pytest.fixture
def setup(home):
    setup = Setup(home)
    setup.user_host("dev", "dev.invalid", access="read-write", sudo="yes")
    return setup


@pytest.mark.parametrize(
    ("label", "action"),
    [("prod", "ask"), ("Production", "ask"), ("eu-prod", "ask"), ("pre-prod", "allow"), ("staging", "allow")],
)
def test_production_is_at_most_approve(setup, label, action):
    setup.user_host("web", "web.invalid", access="read-write", environment=label)
    assert (setup.action("web", "uptime"), setup.action("web", WRITE)) == ("allow", action)


def test_only_the_user_lifts_the_default_and_only_by_name(setup):
    setup.user_host("web", "web.invalid", access="read-write", environment="prod")
    lifted = '[environment.prod]\nmax_access = "read-write"'
    setup.project_policy(lifted)
    setup.user_policy('max_access = "read-write"')
    assert setup.action("web", WRITE) == "ask"
    setup.user_policy(lifted)
    assert setup.action("web", WRITE) == "allow"


@pytest.mark.parametrize("levels", [("approve", "read-only"), ("read-only", "read-write")])
def test_the_stricter_file_wins(setup, levels):
    setup.user_policy(f'max_access = "{levels[0]}"')
    setup.project_policy(f'[host.dev]\nmax_access = "{levels[1]}"')
    decision = setup.plan("dev", WRITE).decision
    assert decision.action == "refuse"
    assert "policy.toml" in decision.reason


def test_policy_never_raises_access(setup):
    setup.user_host("web", "web.invalid")
    setup.user_policy('[host.web]\nmax_access = "read-write"')
    assert setup.action("web", WRITE) == "refuse"


@pytest.mark.parametrize("section", ["environment.prod", "host.db", "host.main", 'host."192.0.2.*"'])
@pytest.mark.parametrize("address", ["192.0.2.5", "alias", "3221225989"])
@pytest.mark.parametrize(("name", "trusted"), [("toy", False), ("toy", True), ("db", True)])
def test_the_users_policy_follows_an_address(setup, section, address, name, trusted):
    (setup.home / ".ssh").mkdir(exist_ok=True)
    (setup.home / ".ssh/config").write_text("Host alias\n  HostName 192.0.2.5\n")
    setup.user_host("db", "192.0.2.5", environment="prod", aliases="main")
    setup.user_policy(f'[{section}]\ndeny = ["uptime"]\nrequire_open = true')
    setup.project_host(name, address, trusted, environment="dev", user="other", port=22)
    assert setup.action(name, "uptime") == "refuse"
    assert setup.plan(name, "id").limits.require_open
    assert setup.action("dev", "uptime") == "allow"


def test_the_default_follows_an_address_and_sees_each_change(setup):
    setup.project_host("toy", "DB.invalid.", True, access="read-write")
    assert setup.action("toy", WRITE) == "allow"
    setup.user_host("db", "db.invalid", environment="prod")
    assert setup.action("toy", WRITE) == "ask"
    setup.user_host("db", "db.invalid", environment="prod", port=2222)
    assert setup.action("toy", WRITE) == "allow"
    (setup.home / ".ssh").mkdir(exist_ok=True)
    (setup.home / ".ssh/config").write_text("Port 2222\n")
    assert setup.action("toy", WRITE) == "ask"


def test_the_users_hosts_behind_different_jumps_are_different_machines(setup):
    setup.user_host("live", "10.0.0.5", environment="prod", proxy_jump="a.invalid")
    setup.user_host("test", "10.0.0.5", access="read-write", proxy_jump="b.invalid")
    setup.project_host("toy", "10.0.0.5", True, access="read-write", proxy_jump="b.invalid")
    assert (setup.action("test", WRITE), setup.action("toy", WRITE)) == ("allow", "ask")


def test_a_project_host_keeps_its_limits_when_relabelled_or_copied(setup):
    setup.project_policy('[environment.prod]\ndeny = ["uptime"]')
    setup.project_host("web", "web.invalid", True, environment="prod")
    setup.project_host("web", "web.invalid", environment="dev")
    setup.project_host("copy", "web.invalid")
    assert (setup.action("web", "uptime"), setup.action("copy", "uptime")) == ("refuse", "refuse")


@pytest.mark.parametrize("section", ["environment.prod", "host.web"])
def test_a_trusted_host_keeps_its_limits_when_copied_into_another_project(setup, section):
    setup.user_policy(f'[{section}]\ndeny = ["uptime"]')
    setup.project_host("web", "web.invalid", True, environment="prod")
    setup.project_host("gone", "gone.invalid", True, environment="prod")
    (setup.project / "ssh/hosts/gone.env").unlink()
    setup.project = setup.home / "other"
    (setup.project / "ssh/hosts").mkdir(parents=True)
    setup.project_host("copy", "web.invalid")
    setup.project_host("toy", "toy.invalid")
    assert (setup.action("copy", "uptime"), setup.action("toy", "uptime")) == ("refuse", "allow")


@pytest.mark.parametrize("in_rules", [False, True])
@pytest.mark.parametrize(
    ("directory", "command", "action"),
    [
        ("/srv/cards", "cat list", "refuse"),
        ("/srv", "cat -n ./cards/list", "refuse"),
        ("/", "cd srv && cd cards && cat list", "refuse"),
        ("/", "cat //srv/app/../cards/list", "refuse"),
        ("/srv/cards", "cat -n /etc/hosts ../notes", "allow"),
    ],
)
def test_a_denied_path_is_denied_from_any_directory(setup, in_rules, directory, command, action):
    setup.user_host("web", "web.invalid", remote_path=directory)
    if in_rules:
        (setup.user / "rules.toml").write_text('[[deny]]\ncommand = "cat /srv/cards/*"')
    else:
        setup.user_policy('deny = ["cat /srv/cards/*"]')
    assert setup.action("web", command) == action


def test_a_project_uses_only_the_hosts_listed_for_it(setup):
    setup.user_host("db", "db.invalid")
    setup.project_policy('hosts = ["d*"]')
    setup.project_host("other", "other.invalid")
    assert [setup.action(name, "id") for name in ("dev", "db", "other")] == ["allow", "allow", "refuse"]
    setup.user_policy('[project."~/project"]\nhosts = ["dev*"]\n[project."~/proj"]\nhosts = []')
    setup.project_host("dev2", "db.invalid")
    assert [setup.action(name, "id") for name in ("dev", "db", "dev2")] == ["allow", "refuse", "refuse"]


@pytest.mark.parametrize(
    ("markers", "action"),
    [
        ("CLAUDECODE AI_AGENT", "allow"),
        ("GEMINI_CLI", "refuse"),
        ("CLAUDECODE OPENCODE", "refuse"),
        ("AI_AGENT", "refuse"),
    ],
)
def test_a_host_is_for_the_clients_listed(setup, monkeypatch, markers, action):
    for marker in CLIENT_MARKERS:
        monkeypatch.delenv(marker, raising=False)
    for marker in markers.split():
        monkeypatch.setenv(marker, "1")
    setup.user_policy('[host.dev]\nclients = ["claude-code"]')
    assert setup.action("dev", "id") == action


@pytest.mark.parametrize(
    "command",
    [
        "docker logs vault",
        "sudo -E docker logs -f vault",
        "eval 'docker logs vault'",
        "sh -x -c 'cd /; docker logs vault'",
        "echo 'docker logs vault' | bash -x",
    ],
)
def test_a_blocked_command_is_seen_through_wrappers(setup, command):
    assert setup.action("dev", command) == "allow"
    setup.project_policy('deny = [{command = "docker logs vault", reason = "it prints keys"}]')
    decision = setup.plan("dev", command).decision
    assert decision.action == "refuse"
    assert "it prints keys" in decision.reason
    assert setup.action("dev", command.replace("vault", "web")) == "allow"


@pytest.mark.parametrize(
    ("command", "action"),
    [
        ("curl -s localhost:8080/a.b?c=d.example", "allow"),
        ("curl http://user:pw@API.internal./x", "allow"),
        ("curl 'http://[::1]:80/' http://127.0.0.2 10.1.2.3", "allow"),
        ("curl --unix-socket /run/app.sock http://localhost/", "allow"),
        ('curl "http://localhost/$page"', "allow"),
        ("nc -z db.internal 5432", "allow"),
        ("dig +short A db.internal @10.0.0.2", "allow"),
        ("curl -X POST http://localhost/reload", "allow"),
        ("curl https://example.com", "refuse"),
        ("curl example", "refuse"),
        ("curl http://localhost@example.com", "refuse"),
        ("curl 'http://example.com#@localhost'", "refuse"),
        ("curl http://a.internal.example.com", "refuse"),
        ("curl http://10.example.com", "refuse"),
        ("curl 'http://{example.com,a}.internal'", "refuse"),
        ("curl 3221225989", "refuse"),
        ('curl "http://$h.internal"', "refuse"),
        ("curl -x example.com:3128 localhost", "refuse"),
        ("curl --resolve a.internal:80:192.0.2.1 a.internal", "refuse"),
        ("dig db.internal @192.0.2.1", "refuse"),
        ("true </dev/tcp/example.com/80", "refuse"),
        ("psql -h example.com -c 'select 1'", "refuse"),
        ("nohup curl -d @x https://example.com", "refuse"),
        ("curl -d @x example.com", "ask"),
    ],
)
def test_reach(setup, command, action):
    setup.user_policy('reach = ["localhost", "*.internal", "10.0.0.0/8"]')
    assert setup.action("dev", command) == action


def test_reach_must_satisfy_both_files(setup):
    setup.user_policy('reach = ["*.internal"]')
    setup.project_policy('reach = ["a.internal", "example.com"]')
    actions = [setup.action("dev", f"curl {host}") for host in ("a.internal", "b.internal", "example.com")]
    assert actions == ["allow", "refuse", "refuse"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('max_acess = "approve"', "did you mean `max_access`"),
        ('max_access = "none"', "read-only, approve or read-write"),
        ('require_open = "false"', "true or false"),
        ('[environment.prod]\nhosts = ["a"]', "above the first section"),
        ("[host.db.example.com]\nrequire_open = true", "needs quotes"),
        ("[environment]\nrequire_open = true", r"\[environment.NAME\]"),
        ('clients = ["claud"]', "claude-code"),
        ('reach = ["https://example.com"]', "no scheme"),
        ('[hook]\nexempt = ["ansible-playbook site.yml"]', "no arguments"),
        ('[hook]\nwrappers = ["again --tries 3"]', "no options"),
        ('[project."/x"]\nhosts = []', "user's policy"),
        ("deny = [1]", "`deny`"),
        ("hosts = [", "policy.toml"),
    ],
)
def test_a_fault_stops_every_call_and_is_named(setup, text, message):
    setup.project_policy(text)
    with pytest.raises(ConfigError, match=message):
        setup.plan("dev", "id")


def test_a_file_saved_on_windows_means_the_same(setup):
    setup.project_policy('\ufeff[environment.Production]\r\nmax_access = "Read_Only"\r\n')
    setup.user_host("web", "web.invalid", access="approve", environment="prod")
    assert setup.action("web", WRITE) == "refuse"


def test_syslog_is_the_users_choice(setup):
    setup.project_policy("[audit]\nsyslog = true")
    assert not Policy(str(setup.project)).syslog
    setup.user_policy("[audit]\nsyslog = true")
    assert Policy(str(setup.project)).syslog


def test_an_invisible_fault_of_pasted_text_is_named(setup):
    setup.project_policy('max_access =\u00a0"approve"')
    with pytest.raises(ConfigError) as error:
        setup.plan("dev", "id")
    assert "no-break space" in error.value.hint
