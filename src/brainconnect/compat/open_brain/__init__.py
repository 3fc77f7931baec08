"""What clients of Open Brain expect: its MCP tools, REST routes, NATS worker and token variables.

`tools.py` lists the tools, and `rows.py` maps Open Brain's tables and namespaces onto entries.
"""
