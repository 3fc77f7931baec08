"""A wish is a sentence in which a person asks their agent to remember something.

`detection.py` finds wishes in what was typed, for the prompt hook and for the reader of logs, and
`operations.py` proposes one. `core/ledger/wishes.py` reads them back.
"""
