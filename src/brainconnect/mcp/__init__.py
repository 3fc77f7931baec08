"""The MCP server and the `brain_*` tools. `server.mcp_route` offers the same over HTTP."""
