"""Every tool. None manages hosts, trust or secrets."""

from ssh_guard.mcp.tool import Tool
from ssh_guard.mcp.tools import commands, hosts

TOOLS = (
    Tool(hosts.list_hosts, changes=False, connects=False),
    Tool(commands.run, changes=False),
    Tool(commands.run_write, changes=True),
)
