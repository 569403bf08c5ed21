"""The inputs, tasks and routes of the section `waits`."""
