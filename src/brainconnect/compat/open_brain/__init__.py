"""What clients of Open Brain expect: its MCP tools, its NATS worker and its token variables.

`tools.py` lists the tools, and `rows.py` maps Open Brain's tables and namespaces onto entries.
"""
