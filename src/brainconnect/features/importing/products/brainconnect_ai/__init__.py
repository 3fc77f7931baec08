"""brainconnect-ai 0.1: its database, and the folder that holds its sources."""
