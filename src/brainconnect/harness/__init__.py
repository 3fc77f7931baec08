"""What connects a coding agent: set-up, hooks and the statusline."""
