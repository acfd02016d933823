"""The MLIR bindings, and helpers that build, query and report on IR. They know of no accelerator."""
