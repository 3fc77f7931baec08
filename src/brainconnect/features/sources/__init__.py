"""Sources: files, web pages and recordings from which facts are drafted.

A source is added as text and cut into passages. The librarian or an agent reads those, and files
claims that quote them. Each claim becomes a draft, which is a pending entry. A person promotes
drafts in review, or runs the gate to promote the surest ones by a fixed policy.
"""
