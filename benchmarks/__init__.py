"""Run with `.venv/bin/python -m benchmarks [TOPIC...]`. docs/performance.md has the method and the figures."""
