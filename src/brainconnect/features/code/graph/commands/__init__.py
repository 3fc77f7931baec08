"""The commands that learn, search, draw and edit the code graph."""
