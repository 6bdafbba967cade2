import tomllib
from pathlib import Path

CASES = [
    (dialect, verdict, line.replace("⏎", "\n"))
    for dialect, verdicts in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items()
    for verdict, lines in verdicts.items()
    for line in lines.splitlines()
]


def reads(wanted):
    return [script for dialect, verdict, script in CASES if (dialect, verdict) == (wanted, "read")]
