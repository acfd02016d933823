"""The compiler for `tile`: its passes, its Transform schedules and its cost model."""
