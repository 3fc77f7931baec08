"""Turns a token or a login into a `Brain` with that caller's rights."""
