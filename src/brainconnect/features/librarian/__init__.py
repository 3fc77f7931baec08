"""The librarian: a language model that drafts facts from sources, and advises the reviewer.

It can propose and advise, and never decides. The code that talks to the model (`passes`, `concepts`
and `model`) reaches the ledger only through operations. Those are in `operations`, with their rules
in `triage` and `writeups`, and call no model.
"""
