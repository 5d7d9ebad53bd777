"""Files that hold a task: their readers and writers."""
