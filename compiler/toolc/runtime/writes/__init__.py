"""What every write passes: dry run, approval, ledger and audit log."""
