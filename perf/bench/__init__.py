"""The benchmark's driver. scripts/bench builds the runners and starts it."""
