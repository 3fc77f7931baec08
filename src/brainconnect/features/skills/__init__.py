"""Skills: instructions for agents that rest on trusted facts, and that a person approves.

A skill's wording is a draft until an approval makes it a numbered version, which can be installed
as a SKILL.md. The skill has "drifted" once a fact behind it is no longer trusted as it was.
"""
