"""Rust. It has several namespaces, so a chain's steps are marked to say which they are in.

A step that ends in `:` is a module or a type, which no variable or function hides. One that starts
with `.` is a field.
"""
