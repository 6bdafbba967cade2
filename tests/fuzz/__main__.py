"""Fuzz one reader:  python -m tests.fuzz TARGET [SECONDS] [LIBFUZZER OPTIONS]

It needs `pip install atheris`. It goes on after a fault, and prints the shortest inputs for each place that failed.
"""

import os
import random
import sys
import tempfile
import time
import traceback
from contextlib import suppress

import atheris

from tests.support.home import scratch_home

MOST_SEEDS = 1500
MOST_SHOWN = 12


def fuzz(name, seconds, options, home):
    with atheris.instrument_imports(include=["ssh_guard"]):
        from tests.fuzz.targets import TARGETS, start_nothing

        target, make_seeds = TARGETS[name]
        seeds = [os.fsencode(seed) for seed in make_seeds()]
        seeds = random.sample(seeds, min(len(seeds), MOST_SEEDS))
        if name not in ("sed", "awk"):  # These start the real program, in its sandbox mode.
            sys.addaudithook(start_nothing)
        corpus = tempfile.mkdtemp(dir=home)
        for number, seed in enumerate(seeds):
            with suppress(Exception):  # It is reported below.
                target(seed)  # Modules that load on first use are instrumented only here.
            with open(f"{corpus}/{number}", "wb") as file:
                file.write(seed)

    faults, runs, end = {}, 0, time.monotonic() + seconds

    def attempt(data):
        nonlocal runs
        runs += 1
        try:
            target(data)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
            faults[place] = sorted({data, *faults.get(place, ())}, key=len)[:MOST_SHOWN]
        if time.monotonic() > end:
            for place, inputs in faults.items():
                print(place, *map(repr, inputs), sep="\n    ")
            print(f"{name}: {runs} inputs, {len(faults)} faults", flush=True)
            os._exit(bool(faults))

    defaults = ["-max_len=300", "-timeout=20", "-verbosity=0", f"-artifact_prefix={tempfile.gettempdir()}/"]
    atheris.Setup([name, *defaults, *options, corpus], attempt)
    atheris.Fuzz()


if not sys.argv[1:]:
    sys.exit(__doc__)
# libFuzzer ends the process without unwinding it, so the scratch home belongs to a parent.
with scratch_home() as home:
    if (child := os.fork()) == 0:
        try:
            fuzz(sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else 30, sys.argv[3:], home)
        except BaseException:
            traceback.print_exc()
        os._exit(1)
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
