"""Shell text to a tree, and back. The only package that knows a parser."""
