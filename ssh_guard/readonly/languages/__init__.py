"""Readers of the languages that programs take as arguments: sed, awk, jq, SQL and Redis commands."""
