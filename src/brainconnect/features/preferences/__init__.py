"""Preferences: rules about how a person likes to work, each with its reason.

A person's own rule is trusted at once. An agent proposes one with `capture`, like any other fact.
"""
