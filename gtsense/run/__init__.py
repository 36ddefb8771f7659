"""Files in, files out, for any task: streaming, workers, resuming and Spark. Start at `job.Task`."""
