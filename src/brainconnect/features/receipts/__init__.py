"""What the memory has done, counted from its own records."""
