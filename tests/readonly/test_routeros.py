import subprocess

import pytest

from ssh_guard.readonly.routeros.classify import catastrophe_of, classify

READS = {
    "/ip address print": "/ip address print",
    "ip addr pr": "/ip address print",
    "/ip/address/print": "/ip address print",
    "/ip/fi/fil pr det without-p": "/ip firewall filter print detail without-paging",
    "  /sys res pr\n": "/system resource print",
    "/system resource get uptime": ":put [/system resource get uptime]",
    "/interface get ether1 mtu": ":put [/interface get ether1 mtu]",
    "/export": "/export hide-sensitive",
    "/ip/firewall/exp terse": "/ip firewall export terse hide-sensitive",
    "/ppp secret export hide-sensitive": "/ppp secret export hide-sensitive",
    "/int eth mon ether1 once": "/interface ethernet monitor ether1 once",
    "/int monitor-t interf=ether1,ether2 once": "/interface monitor-traffic interface=ether1,ether2 once",
    '/log print where message~"a; [b] file=c\\$"': '/log print where message~"a; [b] file=c\\$"',
    "/int pr where !disabled&&(mtu > 1 || slave)": "/interface print where !disabled and (mtu>1 or slave)",
    "/ip route print where 10.0.0.1 in dst-address": "/ip route print where 10.0.0.1 in dst-address",
    "/ip arp print where interface=bridge dynamic": "/ip arp print where interface=bridge dynamic",
    "/ppp secret print count-only": "/ppp secret print count-only",
    "/int/wireg/print proplist=name,public-key": "/interface wireguard print proplist=name,public-key",
    "/file print": "/file print",
}
OTHERS = {
    "write": """
        /export file=backup
        /export f=backup
        /ip address print file=list
        /ip/address/pr fi=list
        /log print append
        /ip address print where disabled file=list
        /interface ethernet monitor ether1 once file=x
        /ip address add address=10.0.0.1/24 interface=ether1
        /ip/address/rem 0
        /interface disable print
        /system reboot
    """,
    "secret": """
        /export show-sensitive
        /export sh
        /ip/ipsec/export terse show-s
        /ppp secret print
        /ppp sec get 0 password
        /ppp secret get 0 pa
        /ppp secret get 0
        /ppp secret print count-only where password~"^a"
        /interface wireguard print proplist=name,private-key
        /interface wireless security-profiles print detail
        /snmp community print proplist=name
        /file print detail
        /file print where type=file detail
        /file get notes.txt contents
    """,
    "unknown": """
        /system script run print
        /unheard-of print
        /ip address .. .. system identity print
        /ip address print; /ip address remove 0
        /ip address print where comment=[/system identity get name]
        /ip address print where comment="$[/system identity set name=x]"
        /ip address print where comment="a\\\\$[/system identity set name=x]"
        /ip address print where (/system identity set name=x)
        /ip address print where comment=$x
        /ip address print where comment="open
        /ip address print where
        /interface monitor-traffic ether1 once do={:put 1}
        /interface monitor-traffic ether1 once do=script
        /interface monitor-traffic ether1 once d=script
        /interface monitor-traffic ether1
        /log print follow
        /log print fol
        /interface print interval=1
        /interface monitor-traffic int=1 once
        :put 1
        /ip address
        /tool fetch url=http://example.com/
        uptime
    """,
}


@pytest.mark.parametrize(("command", "script"), READS.items())
def test_a_read_is_sent_in_full_words(command, script):
    judgement = classify(command)
    assert (judgement.verdict, judgement.script) == ("read", script), judgement.reason


@pytest.mark.parametrize(
    ("verdict", "command"),
    [(verdict, line.strip()) for verdict, text in OTHERS.items() for line in text.strip().split("\n")],
)
def test_what_is_no_read(verdict, command):
    assert classify(command).verdict == verdict


@pytest.mark.parametrize("separator", ["\n", "\r", "\r\n", "\x04", "\u2028"])
def test_a_second_line_is_no_read(separator):
    assert classify(f"/ip address print{separator}/ip address remove 0").verdict == "unknown"
    assert classify(f'/log print where message="a{separator}b"').verdict == "unknown"


@pytest.mark.parametrize(
    "command",
    [
        "/system reboot",
        "/sys reb",
        "/system/shutdown",
        "/system reset-configuration no-defaults=yes",
        "/sys reset",
        "/sys res no-defaults=yes",
        "/disk format-drive usb1",
        "/disk/format usb1",
        "/system backup load name=old",
        "/system; reboot",
        ':execute "/system \\72eboot"',
        '/system scheduler add name=x on-event="/system reboot"',
    ],
)
def test_catastrophes(command):
    assert classify(command).verdict in ("write", "unknown")
    assert catastrophe_of(command)


@pytest.mark.parametrize(
    "command", ["/interface reset-counters ether1", "/system identity set name=reserve", "/ip dns cache flush"]
)
def test_an_ordinary_write_is_no_catastrophe(command):
    assert not catastrophe_of(command)


@pytest.mark.parametrize("command", ["/ppp secret; print", ":put [/ppp secret get 0 password]", "/export; :put 1"])
def test_a_script_that_shows_credentials_is_noticed(command):
    assert classify(command).reads_secret


def test_a_shell_can_run_no_read(tmp_path):
    for script in READS.values():
        if not set(script) & set("<>()$`\\!"):
            assert subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True).returncode in (126, 127)
    assert not list(tmp_path.iterdir())
