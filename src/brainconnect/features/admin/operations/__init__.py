"""The operations that set an installation up and check it.

`doctor` and `lint` have modules of their own, since they call on other features.
"""
