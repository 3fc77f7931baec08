"""The language of rules, a subset of Datalog: parsing a rule, storing it, and running it.

A rule's text goes through `syntax` and `validation` to become a `Program`. `sandbox` sends that
to `solver_process`, which has `translation` rewrite it for clingo. Nothing here knows the graph:
the `rules` package supplies the tables that a rule reads.
"""
