"""Sweeps: programs on many targets. docs/exploring.md describes them.

`exploring` is the entry point. `points` lists what is asked for, and `jobs` is the work for one point. `local` or
`cluster` runs the jobs that `store` lacks, under `running`. `rows` joins the results, which `table` and `plot` write.
"""
