"""Generating notebooks from lesson sources, and variants of solutions for testing the checks."""
