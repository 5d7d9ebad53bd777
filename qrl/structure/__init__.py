"""What the graph alone says about a task: subgoals and bad states."""
