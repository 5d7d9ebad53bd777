"""What several learners are built from."""
