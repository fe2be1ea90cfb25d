"""What one operation's lists have shown so far, which a single reply cannot."""

from dataclasses import dataclass, field


@dataclass
class Habits:
    """Kept for as long as the toolbox. It holds no data, so callers may share it."""

    counts_list: bool = False
    """Whether a total has been larger than its page."""
    may_count_page: bool = False
    """Whether a total has equalled a page that was full, or that named a next one."""
    counts_page: bool = False
    """Whether a total has equalled a page that others came before."""
    caps: set[int] = field(default_factory=set)
    """The lengths of pages that were short of what was asked, though rows followed."""

    @property
    def has_true_total(self) -> bool:
        return self.counts_list and not self.may_count_page

    @property
    def has_suspect_total(self) -> bool:
        return self.may_count_page and not self.counts_list
