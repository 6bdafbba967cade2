"""Safe SSH for coding agents."""
