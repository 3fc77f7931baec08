"""The graph of concepts: parsed code, what entries add to it, and the rules that check it."""
