"""Files of recorded calls to Episodes."""
