"""Snakemake finds the logger `ensprune` by this package's name."""

from workflow_lib.runtime.console import Console as LogHandler

__all__ = ["LogHandler"]
