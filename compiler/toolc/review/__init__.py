"""What a reviewer asks of a spec or a package: diff, check, audit, explain."""
