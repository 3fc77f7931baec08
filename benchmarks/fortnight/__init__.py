"""Plays two weeks of work in one repository through the real hooks and MCP server.

`script.json` has the repository's first files, the conversations, and the facts that come up. Each
fact has a `marker`, a string that every statement of it holds. Each turn lists the facts that it
`needs`, and what the agent does in it. `client.py` stands in for Claude Code, `person.py` reviews,
and `score.py` looks at what the agent was given.
"""
