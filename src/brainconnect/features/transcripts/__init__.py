"""Reads Claude Code and Codex logs into episodes, and proposes the few durable facts in them.

Where the logs are, `json_lines` or `chat_exports`, `log_records`, `tool_results` and `message_text`
turn a file into turns, and `log_reader` and `ingest_run` drive them. At the ledger, `episodes`
stores each turn once, and `proposals` proposes the sentences that `durable_sentences` picks.
"""
