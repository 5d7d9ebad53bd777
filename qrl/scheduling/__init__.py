"""Running a study as jobs: their keys, the cache, and publishing."""
