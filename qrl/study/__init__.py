"""A study: its config, its jobs, their results and the statistics over them."""
