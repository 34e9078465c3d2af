"""The tests of all pairs that a config may name. Planning reads this, so it loads no SciPy."""

from enum import StrEnum


class PostHoc(StrEnum):
    """Paired tests with Holm's correction, or Friedman's test followed by Nemenyi's."""

    HOLM = "holm"
    NEMENYI = "nemenyi"
