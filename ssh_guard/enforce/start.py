"""What authorized_keys runs: `python3 -IS DIRECTORY/code/ssh_guard/enforce/start.py`."""

import gc
import os
import sys

if __name__ == "__main__":
    gc.disable()
    code = os.path.abspath(f"{__file__}/../../..")
    sys.path.append(code)
    from ssh_guard.enforce.main import main

    os._exit(main(f"{os.path.dirname(code)}/policy.toml"))
