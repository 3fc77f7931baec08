"""Import of notes, tables, our own exports and other products' data.

`inputs` and `discovery` find what to import, and `files` has each file parsed into passages. `plan`
screens those and compares them with the last import, and `import_run` and `reconcile` write them.
`catalog` lists the importers, which are in `products`.
"""
