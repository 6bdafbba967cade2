"""One-shot inspection: a read-only runbook in one round trip, as one structured result."""
