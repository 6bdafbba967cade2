"""Judges a command for the console of MikroTik's RouterOS. No shell is involved."""
