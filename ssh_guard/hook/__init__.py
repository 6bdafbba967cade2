"""A client's tool call in, pass or block out. Nothing here runs any part of the call."""
