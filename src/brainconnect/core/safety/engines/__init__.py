"""The optional engines: one module each, imported only when the config enables it."""
