"""What stands behind `ctx`: how a step is sent, and what stops it."""
