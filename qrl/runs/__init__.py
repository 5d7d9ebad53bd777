"""Taking an agent through a task, and evaluating its policy on the way."""
