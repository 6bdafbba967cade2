import time

PATIENCE_SECONDS = 30


def eventually(look, what=lambda: ""):
    """What `look` finds, once it finds something. `what` gives more to show if it never does."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, f"it never happened:\n{what()}"
        time.sleep(0.02)
    return found
