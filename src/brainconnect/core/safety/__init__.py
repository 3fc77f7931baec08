"""Finds secrets, injected instructions and personal data in text.

Start at `screen`, which scans a record and decides what to do about the findings. `baseline` is the
built-in engine, made of the rules in the other modules, and `engines` has the optional ones. A scan
can mask or withhold text. It never makes anything trusted.
"""
