"""SQL, and the clients that send it. `statements.read_script` is the way in."""
