"""`augcourse class report`: what the class got wrong, on one page."""
