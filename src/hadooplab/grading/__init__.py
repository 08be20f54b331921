"""Reading a learner's notebook and grading it."""
