"""Connects a coding agent (a "client") by merging our server and hooks into its configuration.

`client_setup` does the work. `hooks.clients` knows where each client's files are, `launch` builds
the commands that go in them, and `entries` and `client_file` edit them. `checks` is for `doctor`.
"""
