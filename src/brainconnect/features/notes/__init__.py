"""Decisions and contacts: entries whose text has labelled lines, such as `Why:` or `Email:`.

The fields are in the text, and not beside it, so that a reviewer sees all that they promote.
"""
