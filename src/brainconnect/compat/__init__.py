"""Other products' protocols. They rename arguments and reshape results, and decide nothing."""
