"""Starting, watching and stopping the workers of a job."""
