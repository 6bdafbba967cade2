"""Read a log on a server: a window of it, what matches a pattern, or its errors in groups."""

from ssh_guard.actions.logs.query import LogsRequest, Query
from ssh_guard.actions.logs.reading import read_logs
from ssh_guard.actions.logs.report import Report

__all__ = ["LogsRequest", "Query", "Report", "read_logs"]
