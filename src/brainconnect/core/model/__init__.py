"""The records and rules that every other layer uses. Nothing here does input or output."""
