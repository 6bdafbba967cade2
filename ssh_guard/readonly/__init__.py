"""Proves from a syntax tree that a command only reads. Pure: nothing here runs a command or opens a connection."""
