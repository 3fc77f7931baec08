"""Parses source files, and finds the imports, calls and inheritance between them.

There are two steps. `outline.py` turns one file into an `Outline`: its symbols, and its references
to names. That runs on the caller's machine, with tree-sitter. `edges.py` then resolves the
references of all the outlines into edges. That needs no source code and no parser, so a server
can do it. A name that could mean several things gives no edge: nothing is guessed.

Each language has a folder with the same three files:

- `definitions.py` says which syntax nodes define symbols. See the `definitions.py` in this folder.
- `references.py` collects what a file uses, in a subclass of `collector.ReferenceCollector`.
- `resolver.py` finds modules and their members, in a subclass of `resolver.NameResolver`.

`chains.py` describes how a reference is written, and is the place to start reading.
"""
