"""The one way to a server: resolve the host, classify, decide, run."""
