"""The HTTP server: REST, and MCP over HTTP."""
