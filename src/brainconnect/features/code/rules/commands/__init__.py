"""The `rule`, `verify` and `pr-verify` commands, and their reports."""
