"""What an operator sees of calls: logs, spans and progress."""
