"""JavaScript, and TypeScript, which is read as JavaScript with types."""
