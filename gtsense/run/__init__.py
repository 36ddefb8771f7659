"""Run a job over files of any size: chunks, workers, restart and Spark. It knows no format. Start at `job.py`."""
