"""Run a command, and end its standard error with its seconds and its peak memory in megabytes.

A child's peak counts the memory of the process that started it, so that process must be a small one.
"""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\n{time.perf_counter() - start} {usage.ru_maxrss / 1024}", file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
