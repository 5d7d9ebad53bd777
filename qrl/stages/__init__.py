"""One small script for each Snakemake rule: load, call the library, save."""
