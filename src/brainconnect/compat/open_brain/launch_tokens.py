"""The tokens that a server is started with: its flags, and Open Brain's variables."""
