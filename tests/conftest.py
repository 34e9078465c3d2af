"""Settings for every test, and for the processes that tests start."""

import os

os.environ["ENSPRUNE_OFFLINE"] = "1"
os.environ["MPLBACKEND"] = "agg"
# Tests run side by side, one to a core.
for limit in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(limit, "1")
