"""What clients of know expect: its MCP tools."""
