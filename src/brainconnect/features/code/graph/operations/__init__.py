"""The operations that learn, read, search and edit the code graph."""
