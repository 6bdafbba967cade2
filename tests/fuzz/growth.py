"""Look for inputs whose cost grows faster than their size:  python -m tests.fuzz.growth SECONDS TARGET…

A piece of a seed is repeated to fill two sizes, and the target's processor time for them is compared.
"""

import os
import random
import sys
import time
from contextlib import suppress

from tests.fuzz.targets import TARGETS, start_nothing
from tests.support.home import scratch_home

SMALL, LARGE = 4_000, 32_000
NOTICEABLE_SECONDS = 0.5


def cost(target, shape, size):
    start, unit, end = shape
    began = time.process_time()
    with suppress(Exception):  # Faults are the fuzzer's to find.
        target(start + unit * (size // len(unit)) + end)
    return time.process_time() - began


def search(name, seconds):
    target, make_seeds = TARGETS[name]
    seeds = [os.fsencode(seed) for seed in make_seeds() if seed]
    runs, faults, end = 0, 0, time.monotonic() + seconds
    while time.monotonic() < end:
        seed = random.choice(seeds)
        start = random.randrange(len(seed))
        stop = start + random.choice((1, 2, 5, random.randint(1, len(seed))))
        shape = seed[:start], seed[start:stop], seed[stop:]
        small, large = cost(target, shape, SMALL), cost(target, shape, LARGE)
        runs += 1
        if large > max(NOTICEABLE_SECONDS, 3 * small * LARGE / SMALL):
            faults += 1
            print(f"{small:.2f} s, then {large:.2f} s: {shape}", flush=True)
    print(f"{name}: {runs} shapes, {faults} faults", flush=True)
    return faults


if not sys.argv[2:]:
    sys.exit(__doc__)
with scratch_home():
    sys.addaudithook(start_nothing)
    sys.exit(sum(search(name, float(sys.argv[1])) for name in sys.argv[2:]) > 0)
