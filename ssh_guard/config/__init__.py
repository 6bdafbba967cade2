"""Host files, trust, and where they are kept."""
