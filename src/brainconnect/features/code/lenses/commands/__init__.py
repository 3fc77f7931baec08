"""The `lens` command, and the active lens that other commands read and write."""
