"""Notebook files: reading, repair, symbol analysis and the learner's copies."""
