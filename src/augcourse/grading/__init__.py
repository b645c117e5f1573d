"""One notebook in, one verdict for each exercise out, for a learner or for a class."""
