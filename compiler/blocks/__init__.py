"""What the compiler does for every block that a plugin adds."""
