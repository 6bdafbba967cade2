"""Why text has no tree, or a tree has no text."""


class ShellError(ValueError):
    """Its message is written for the command's author."""


class ParseError(ShellError):
    """The text is not valid bash."""


class LimitError(ParseError):
    """The command nests too deeply, or expands to too much."""


class RenderError(ShellError):
    """No text is sure to make bash run exactly this tree."""


class NotPortable(RenderError):
    """The tree needs bash: a POSIX shell has no exact way to say it."""
