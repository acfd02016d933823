"""The work that stays on the host: its passes, its vectorization and its code generation."""
