"""qrl from Python. The keywords are the config's keys, and the numbers are the workflow's."""
