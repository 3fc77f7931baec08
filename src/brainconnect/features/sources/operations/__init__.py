"""The operations that add sources, and those that draft facts from them."""
