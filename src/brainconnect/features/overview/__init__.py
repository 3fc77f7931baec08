"""The web page's views of the whole ledger: a reviewer's statistics, and a graph of entries."""
