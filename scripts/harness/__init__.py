"""What the end-to-end tests and the benchmarks share: processes, tool chains and inputs."""
