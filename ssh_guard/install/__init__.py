"""Put the guard into a project, and take it out. Only the standard library is used, since `install.py` imports this."""
