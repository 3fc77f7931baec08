"""Browses all that a reader may have with no query, and changes many facts as one decision."""
