"""Work on whole scopes: listing them, and moving one's memory to another, as after a rename."""
