"""Anchors in a checkout: making, suggesting and judging them."""
