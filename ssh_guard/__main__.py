"""`python -m ssh_guard`."""

import sys

from ssh_guard.cli import main

sys.exit(main())
