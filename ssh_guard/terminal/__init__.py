"""A terminal that a person shares with an agent."""
