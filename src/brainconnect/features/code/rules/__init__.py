"""Rules in Datalog, and checking the graph against them."""
