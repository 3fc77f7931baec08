"""The rules of the ledger: propose, review, recall and history.

Read these modules first:

- `drafts` checks and screens a proposal, and `propose` stores it as pending.
- `review` holds a reviewer's decisions. Each goes through `state`, the one place where a status
  changes, and is recorded by `journal` in a hash chain of events.
- `visibility` decides which entries a reader is shown, and `access` which ones a caller may look up
  or change.
- `conflicts` finds the entries that disagree, using `compare`.

A `require_` function raises if its condition does not hold. An entry is "disputed" while it is in
an open contradiction.
"""
