"""Where hosts can be imported from."""
