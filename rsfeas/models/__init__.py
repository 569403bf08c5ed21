"""Sources of replications: simulators, tables and Python functions, and their files."""
