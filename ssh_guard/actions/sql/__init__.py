"""One SQL statement, through the server's own client. docs/sql.md gives the design and its limits."""
