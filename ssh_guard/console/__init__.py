"""A page on loopback, from which a person answers requests, keeps servers and reads the audit log."""
