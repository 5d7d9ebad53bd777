"""From a task and a learner's settings to scored runs, for the workflow and the Python calls alike."""
