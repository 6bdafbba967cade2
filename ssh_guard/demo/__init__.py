"""`python3 install.py --demo`: an agent's calls, played through the real hook and helper against a throwaway server."""
