"""The admin commands. They are in three files, so that each loads only what it needs."""
