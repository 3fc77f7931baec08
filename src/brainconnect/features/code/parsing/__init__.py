"""Source files to outlines, and outlines to edges."""
