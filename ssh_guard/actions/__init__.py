"""What the doors offer beyond one command. Each action makes requests of the gate."""
