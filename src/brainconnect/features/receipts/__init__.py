"""Receipts: evidence of what the memory has done for its users, counted from its own records.

A receipt is for a conflict caught, a repeat stopped, a recall found useful, or a correction that
held.
"""
