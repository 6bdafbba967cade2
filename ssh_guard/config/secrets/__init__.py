"""Stored secrets: `catalog` says what there is, `store` reads and changes it, `vault` and `os_keyring` hold values."""
