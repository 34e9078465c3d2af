import numba

from workflow_lib.core.stopwatch import stopwatch


def test_the_clock_stands_still_while_a_kernel_compiles():
    now = [0.0]

    def work(seconds):
        """A function for Python and for kernels."""
        now[0] += seconds

    @numba.extending.overload(work)
    def _compiled(seconds):
        now[0] += 100
        return lambda seconds: None

    with stopwatch(lambda: now[0]) as elapsed:
        work(1)
        numba.njit(lambda: work(0))()
        work(2)
    assert now[0] > 100
    assert elapsed.seconds == 3
