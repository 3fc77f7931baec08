"""What people write in the git mirror, and the decisions that it becomes."""
