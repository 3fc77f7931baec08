"""Python. A value has a known type only through an annotation or a call of its class."""
