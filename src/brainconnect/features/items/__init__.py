"""Items: JSON objects that an application keeps under a namespace and a key, for one user.

Each version of an item is a pending episode in that user's scope, so it is scanned, searched,
exported and erased as any entry is, and never waits in the review queue.
"""
