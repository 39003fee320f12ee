"""Pass pipelines: reading them, running them, and watching them run."""
