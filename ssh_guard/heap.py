"""For work that moves many large blocks."""


def keep_freed_blocks() -> None:
    """glibc returns each large block to the system, and faulting the next one in costs more than scanning it.

    It stops doing so for blocks smaller than one that it has seen freed. This one is never touched, so it is free.
    """
    bytes(4 << 20)
