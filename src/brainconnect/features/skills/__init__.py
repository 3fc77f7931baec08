"""Skills: instructions for agents that rest on trusted facts, and that a person approves."""
