"""From a config to fingerprinted jobs. Snakemake imports this, so it stays light."""
