"""The test as data: tasks, forms, statuses and a visit's summaries."""
