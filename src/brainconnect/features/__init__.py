"""One folder for each feature, with its records, operations, commands and SQL."""
