"""Adding a fact or a document by hand, as the web page does.

Both only propose. A reviewer then trusts what they added as they would any proposal, by its card.
"""
