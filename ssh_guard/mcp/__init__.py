"""The MCP server. It is a door: each tool makes requests of the gate, and has no policy of its own."""
