"""The class directory: configuration, assignments, gradebook, feedback and grading backends."""
