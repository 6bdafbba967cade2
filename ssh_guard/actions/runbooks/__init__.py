"""Runbooks: named steps with parameters, which a person can hand over to an agent."""
