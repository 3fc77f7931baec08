"""What all commands share: Click helpers, and printing."""
