"""What the server, the CLI and the estimators call. `fest_engine` re-exports it."""
