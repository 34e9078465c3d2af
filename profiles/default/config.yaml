cores: all
# Rules only hand their job to a warm worker, so they need no process of their own.
force-use-threads: true
logger: ensprune
# Snakemake weighs the ready jobs whenever one ends, and ours are many and short.
scheduler: greedy
scheduler-subsample: 16
# Settings, data and code are fingerprinted in the paths. Snakemake need only see what is missing.
rerun-triggers: [mtime]
rerun-incomplete: true
# One failure costs nothing else. Files appear whole or not at all, so none needs removing.
keep-going: true
keep-incomplete: true
# Snakemake's lock outlives a killed run. The workflow takes one that does not.
nolock: true
