"""Other products' tools: their names, arguments and results over our operations."""
