"""Speed targets. `make bench` runs `peers`; the others run as `python -m benchmarks.NAME`."""
