"""Reads coding agents' logs into episodes, and proposes the few durable facts in them.

Where the logs are, `log_files` finds them. `json_lines`, `chat_exports` or `opencode_database` give
their records, `formats` and `message_text` make turns of those, and `log_reader` and `ingest_run`
drive them. At the ledger, `episodes` stores each turn once, and `proposals` proposes the sentences
that `durable_sentences` picks.
"""
