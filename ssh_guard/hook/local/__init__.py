"""What a call would read or change on this machine, held against the protected paths."""
