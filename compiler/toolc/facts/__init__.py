"""What each operation means. Every such decision is made here, once."""
