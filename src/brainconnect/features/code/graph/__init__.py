"""The code graph: concepts, and the edges between them.

Some are derived from parsed code by `learn`, and nobody reviews those. The others are asserted by
entries, which are reviewed like any other. `parsed_code` stores the first kind, `code_index` holds
it in memory, and `concept_graph` joins the two kinds for one caller.
"""
