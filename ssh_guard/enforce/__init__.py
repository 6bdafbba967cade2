"""The forced command of a locked key: the same classifier, on the server.

All but `archive` runs there, so it keeps to Python 3.9 and imports only what `contents` lists.
"""
