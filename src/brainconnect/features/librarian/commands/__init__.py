"""The commands that act on the librarian's advice, and the printing of its reports."""
