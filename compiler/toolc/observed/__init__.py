"""What a server was seen to do, by a probe or in traces, and the facts that follow."""
