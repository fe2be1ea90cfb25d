"""What everyday nouns say about a resource, in any API."""

from toolc.words import word_set

PEOPLE = word_set(
    """account agent attendee cardholder client contact customer employee member person
    subscriber user"""
)
CATEGORIES = word_set(
    "category label milestone priority resolution role stage status tag team type"
)
"""One owner has few of these, so all can be read."""
OCCURRENCES = word_set(
    """activity alert analysis artifact attempt build change charge comment commit
    delivery deployment entry event execution export hook import invitation invite
    invoice job log message notification operation order payment reply request result
    review revision run scan session snapshot token transaction version"""
)
"""Their names repeat, and so identify nothing."""
SCOPES = word_set(
    "account group namespace organization repository team tenant user workspace"
)
"""Work happens inside these. Changing one is administration."""
WORK = word_set(
    """booking chat conversation customer deal email incident invoice issue lead meeting
    message order payment refund request subscription task ticket"""
)
"""What people open, follow and settle from day to day."""
ASSETS = word_set(
    """article board calendar channel contact content dashboard deployment document
    monitor post product project repository service"""
)
"""What people keep, and ask for by name."""
MACHINERY = word_set(
    """admin audit auth authorization autocomplete certificate config configuration
    credential debug field helper hook internal key legacy license login meta metadata
    migration oauth password permission picker policy preference property proxy role
    scheme screen secret setting test token typeahead watch webhook"""
)
"""These serve the running of an API, not the work done through it."""
REMARKS = word_set("answer comment message note reply review")
"""What people add to an item."""
MOVES = word_set("assignee state status transition")
"""To set one of these moves a piece of work along."""
PARTS = word_set(
    "attachment attendee child credit file item line member participant person subtask"
)
"""What an item is made of."""
RECORDS = word_set(
    """action activity changelog commit event history image keyword notification status
    timeline worklog"""
)
"""What a reader of an item sometimes wants too."""


def is_a(noun: str, kind: frozenset[str]) -> bool:
    """By its last word: an `issue_comment` is a comment."""
    return noun.rpartition("_")[2] in kind
