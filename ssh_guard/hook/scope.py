"""What is known of one shell's state at a point in the call."""

from __future__ import annotations

import os

from ssh_guard.hook.block import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.shell.tree import Statement

    # Each value that something may have. One value is a tuple: the elements of an array, or a single string.
    Values = list[tuple[str, ...]]

# Among the changed variables, it says that the whole environment was replaced.
WHOLE_ENVIRONMENT = "the environment"


class Scope:
    """`variables` holds only those that the call sets or unsets, and the positional parameters under "@".

    `branches` and `loops` count the constructs round the current command that may skip or repeat it.
    """

    __slots__ = ("aliases", "branches", "cwd", "functions", "loops", "variables")

    def __init__(self, cwd: str) -> None:
        self.cwd = os.path.abspath(cwd)
        self.variables: dict[str, Values] = {}
        self.functions: dict[str, Statement] = {}
        self.aliases: dict[str, str] = {}
        self.branches = 0
        self.loops = 0

    def child(self) -> Scope:
        """A subshell or a new process. It is given every variable, exported or not."""
        child = Scope(self.cwd)
        child.variables = self.variables.copy()
        child.functions = self.functions.copy()
        child.aliases = self.aliases.copy()
        return child

    def assign(self, name: str, values: Values) -> None:
        if self.branches:
            values = [*self.variables.get(name, [(UNKNOWN,)]), *values]
        self.variables[name] = list(dict.fromkeys(values))

    def environment(self, name: str) -> list[str]:
        """What a program may find in the variable: the call's values, or else the one that the client passes on."""
        if name in self.variables:
            return [" ".join(value) for value in self.variables[name]]
        return [os.environ[name]] if name in os.environ else []

    def path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.cwd, name))
