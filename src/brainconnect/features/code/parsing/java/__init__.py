"""Java. Methods are overloaded, so a step that names one has its number of arguments: `read(2`.

A method that takes any number of arguments is declared as `read(*`.
"""
