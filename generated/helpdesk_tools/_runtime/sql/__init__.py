"""The `sql` argument: one SELECT over all the rows of a list.

`source` reads and masks the rows. `query` reads the SELECT, `fields` finds what it names,
and `table` makes columns of those, whose `cells` and `comparisons` SQLite gets right.
`engine` runs it in a process of its own, and `answer` holds these steps in order.
"""
