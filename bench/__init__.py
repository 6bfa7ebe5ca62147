"""The benchmarks behind scripts/bench. docs/performance.md gives their method."""
