"""The importers of other products' data, and of our own exports.

Each product's words stay in its own module. `concept_files`, `document_builder`, `fields` and
`json_records` are what the importers share.
"""
