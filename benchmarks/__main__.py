"""Each module in topics/ has a `measure(project, sshd)`, and gets a project with the guard and a host named `web`."""

import argparse
import os
import platform
from importlib import import_module
from pathlib import Path

from tests.support.home import scratch_home
from tests.support.installed import add_host, install
from tests.support.sshd import Sshd

TOPICS = sorted(path.stem for path in Path(__file__).with_name("topics").glob("*.py"))

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(TOPICS)} (default: all)")
topics = parser.parse_args().topics or TOPICS
if unknown := set(topics) - set(TOPICS):
    parser.error(f"no such topic: {', '.join(unknown)}")

system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
print(f"Python {platform.python_version()}, {system}")
with scratch_home() as home, Sshd(home.parent / "server") as sshd:
    project = install(home / "project")
    add_host(project, sshd)
    os.environ["CLAUDE_PROJECT_DIR"] = str(project)
    for topic in topics:
        import_module(f"benchmarks.topics.{topic}").measure(project, sshd)
