"""The same entries, as different programs would write them."""

import json
from datetime import timedelta, timezone


def _each_line(write):
    return lambda time, text: "".join(write(time, line) for line in text.split("\n"))


def _cri(time, line):
    stamp = f"{time:%Y-%m-%dT%H:%M:%S.%f}000Z stderr"
    return f"{stamp} P {line[:40]}\n{stamp} F {line[40:]}\n" if len(line) > 40 else f"{stamp} F {line}\n"


def _json(time, text):
    return json.dumps({"level": text.split()[0].lower(), "ts": time.timestamp(), "msg": text}) + "\n"


def _docker(time, line):
    record = {"log": line + "\n", "stream": "stderr", "time": f"{time:%Y-%m-%dT%H:%M:%S.%f}Z"}
    return json.dumps(record, separators=(",", ":")) + "\n"


FORMATS = {
    "iso": lambda time, text: f"{time:%Y-%m-%d %H:%M:%S,%f} {text}\n",
    "offset": lambda time, text: f"{time.astimezone(timezone(timedelta(hours=-7))).isoformat()} {text}\n",
    "crlf": lambda time, text: f"[{time:%Y-%m-%d %H:%M:%S}] {text}\n".replace("\n", "\r\n"),
    "level first": lambda time, text: f"{text[:5]} [{time:%Y-%m-%d %H:%M:%S}] {text[5:]}\n",
    "epoch": lambda time, text: f"{time.timestamp():.3f} {text}\n",
    "json": _json,
    "syslog": _each_line(lambda time, line: f"{time:%b %e %T} web1 shop[77]: {line}\n".replace("\t", "#011")),
    "rsyslog": _each_line(lambda time, line: f"{time.isoformat()} web1 shop[77]: {line}\n"),
    "cri": _each_line(_cri),
    "docker": _each_line(_docker),
    "plain": lambda time, text: f"{text}\n",
}


def written(name, entries):
    return "".join(FORMATS[name](time, text) for time, text in entries)
