"""Lenses. A lens is the scope `lens:NAME`: a view of the code with its own vocabulary and rules."""
