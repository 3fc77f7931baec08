"""What an agent is told without asking: at the start, and with a prompt."""
