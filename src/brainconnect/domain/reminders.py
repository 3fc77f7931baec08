"""What hooks give an agent."""

# Around all that a hook adds to a conversation, so that reading its log can leave that out.
OPENING, CLOSING = "<brainconnect-memory>", "</brainconnect-memory>"
# On the session entry that wraps up a lane.
HANDOFF_TAG = "handoff"
