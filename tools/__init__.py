"""Development tools. Run the packages from the root of the repository, as `python -m tools.NAME`."""
