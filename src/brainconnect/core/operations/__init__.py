"""The session, the `@operation` decorator, and the core's own operations."""
