"""The `sql` argument: one SELECT over all the rows of a list.

`source` reads and masks the rows. `query` reads the SELECT, `fields` finds what it names,
and `table` makes columns of those. `cells`, `rewrites`, `comparisons` and `inner` keep
SQLite from answering another question than the one that was meant.
`engine` runs it in a process of its own, and `answer` holds these steps in order.
"""
