"""The commands that give access, and that say who has had it."""
