"""Reports from the cache-line model: its tables, its chart, and its check against real CPUs."""
