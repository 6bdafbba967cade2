"""Programs whose words a table cannot describe."""
