"""The `review` command, which goes through the queue with one key for each decision."""
