"""Running jobs on behalf of Snakemake."""
