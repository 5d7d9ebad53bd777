"""One function for each Snakemake rule. `script.run` loads its arguments and saves its result."""
