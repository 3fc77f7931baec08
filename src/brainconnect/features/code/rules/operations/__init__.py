"""The operations that manage rules, and check the graph or a change against them."""
