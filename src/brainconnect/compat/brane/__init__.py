"""What clients of brane expect: its MCP tools and prompts, and the paths of its api mode.

`tools.py` and `paths.py` both call `handlers.py`.
"""
