"""Print the seconds and peak memory of a command: measure.py COMMAND...

On Linux a child's peak starts at its parent's, so the parent has to be small.
"""

import json
import resource
import subprocess
import sys
import time

start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
unit = 1 if sys.platform == "darwin" else 1024
print(json.dumps({"seconds": seconds, "megabytes": peak * unit / 1e6}))
