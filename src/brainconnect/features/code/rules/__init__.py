"""Checks the code graph against rules: all of it with `verify`, or a branch with `pr-verify`.

`tables` turns the graph into the relations that rules read, and `evaluation` runs the rules. For a
branch, `working_tree` lists what changed, `baseline` rebuilds the graph from before the change,
and `impact` finds the facts that it touches. The rule language itself is in `datalog`.
"""
