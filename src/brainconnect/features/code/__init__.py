"""What the ledger knows of source code. Each part imports only those listed above it.

parsing         turns source files into outlines, and resolves their references
datalog         parses, stores and runs one rule
lenses          keeps views of the code, each with its own vocabulary and rules
graph           joins parsed code with entries, and searches the result
anchors         ties entries to code, and notices when that code changes
descriptions    files what the librarian's model says about code
rules           checks the graph, or a branch, against the rules
"""
