"""What the librarian's model says about learned code: concepts and edges, filed as proposals.

A sentinel is a class, interface or type that the parser found. It is covered while a pending or
promoted entry gives it a type or an edge, so the uncovered ones show what the model skipped.
"""
