"""How each language finds a module, and a name in it. No parser is loaded."""
