"""The HTTP server: the REST routes, MCP over HTTP, and the web page.

`app.py` puts the routes together, and every request passes through `middleware.RequestGuard`.
"""
