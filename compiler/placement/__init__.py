"""Where each operation runs: the report's rows, and operations that are kept on the host."""
