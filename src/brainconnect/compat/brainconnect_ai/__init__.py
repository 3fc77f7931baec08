"""What clients of brainconnect-ai expect: its HTTP routes, and two fields in MCP replies."""
