"""Code that is not bash: what it starts, and which libraries it loads."""
