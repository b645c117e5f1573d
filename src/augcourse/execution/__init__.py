"""Untrusted: runs an answer and serialises its result. It is mounted in the sandbox whole.

Nothing here knows a right answer, and nothing that it reports is trusted.
"""
