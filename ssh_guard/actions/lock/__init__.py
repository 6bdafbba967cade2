"""Give the agent a key that the server itself keeps to reading, and take it away again."""
