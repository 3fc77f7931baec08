"""What each language's syntax tree defines and uses. Each module loads only its own grammar."""
