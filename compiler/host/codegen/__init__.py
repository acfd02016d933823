"""From the LLVM dialect to an object file."""
