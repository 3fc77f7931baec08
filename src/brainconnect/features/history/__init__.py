"""What happened and when: the caller's conversations and hand-offs, and the checkout's commits.

None of it is reviewed, so all of it is labelled as history and not as fact.

`question` and `time_range` read what was asked. `commits` searches git on the caller's machine. At
the ledger, `lookup` finds the entries, and `conversations` makes a line of each conversation.
`turn_format` and `error_lines` say what is kept of a conversation, and `transcripts` stores that.
"""
