import subprocess
import time

PATIENCE_SECONDS = 30


def eventually(look, what=lambda: ""):
    """What `look` finds, once it finds something. `what` gives more to show if it never does."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, f"it never happened:\n{what()}"
        time.sleep(0.02)
    return found


def states_of(*pids):
    """The first letter of the state of each of these processes that has not ended."""
    listed = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(map(str, pids))], capture_output=True, text=True)
    return [state[0] for state in listed.stdout.split() if state[0] != "Z"]


def signal_when_waiting(process, number):
    """Python does not notice a signal that comes just before a blocking call until that call returns."""
    eventually(lambda: states_of(process.pid) == ["S"])
    process.send_signal(number)
