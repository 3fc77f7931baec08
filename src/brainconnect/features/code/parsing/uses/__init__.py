"""What each language's files use: their imports, calls and bases, as references."""
