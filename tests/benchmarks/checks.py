"""What a benchmark must find. It prints all its figures first, and then fails."""

import sys

_missed = []


def expect(holds, claim):
    if not holds:
        _missed.append(claim)


def finish():
    sys.exit("\n".join(f"FAILED: {claim}" for claim in _missed) or 0)
