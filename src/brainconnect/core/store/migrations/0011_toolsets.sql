-- The names under which MCP's tools are offered to a token. NULL leaves that to the server.
ALTER TABLE tokens ADD COLUMN toolset TEXT;
