"""`augcourse site`: a static website of the lessons, without answers, and the API reference."""
