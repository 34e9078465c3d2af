"""The bytes of a compiled header, without a compiler.

The tables are counted exactly. The code is the sum of its parts, which cover what gcc 12 needed
under -Os on x86-64 and on a Cortex-M4, with and without its floating-point unit. The tests compile
every kind of header and compare.
"""

from workflow_lib.model_files.c.leaves import LeafLayout
from workflow_lib.model_files.c.packing import Packed

WALK = 200
HEADROOM = 48
"""For other versions of gcc, and for systems that turn on its hardening by default."""

SEVERAL_SUMS = 90
FLOATING_SUMS = 30
NUMBER_OUT = 30
EXPONENTIAL = 170
LEAVES = {LeafLayout.SINGLE: 0, LeafLayout.VECTOR: 30, LeafLayout.SHARED: 40, LeafLayout.VOTES: 0}
TABLES = {"nodes": 10, "shifts": 20, "sets": 130, "categories": 70, "holes": 70}


def compiled_bytes(model: Packed) -> int:
    """At least the code and data of an object file that calls the header's `predict`."""
    data = sum(table.nbytes for table in model.tables.values())
    widest = max(table.itemsize for table in model.tables.values())
    return data + -data % widest + _code_bytes(model) + HEADROOM


def _code_bytes(model: Packed) -> int:
    total = WALK + LEAVES[model.leaves.layout] + sum(TABLES.get(name, 0) for name in model.tables)
    if model.leaves.n_sums > 1:
        total += SEVERAL_SUMS
    if not model.leaves.whole:
        total += FLOATING_SUMS
    if model.classes is None:
        total += NUMBER_OUT + (0 if model.link == "identity" else EXPONENTIAL)
    return total
