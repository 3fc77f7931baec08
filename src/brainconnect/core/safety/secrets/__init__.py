"""Finds secrets by what is said around a value and by how the value looks.

`grades` rates how much a value looks like a secret. Each context that can announce one (`settings`,
`sentences`, `commands`, `logins`, `tables`) asks for a grade: the clearer the context, the lower.
`vendors` and `bare_tokens` need no context. `safety.credentials` lists the rules.
"""
