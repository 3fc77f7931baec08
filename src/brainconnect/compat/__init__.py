"""Other products' protocols, one folder for each, so that their clients work unchanged.

They rename arguments and reshape results. Every rule is the operations' own.
"""

# The toolsets that have no tool for promoting or rejecting.
PROPOSE_ONLY_TOOLSETS = ("know", "brane")
