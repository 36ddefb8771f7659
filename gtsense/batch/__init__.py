"""Files in, files out: streaming, workers, resuming and Spark."""

# Work is spread over processes, so threads would only compete. Libraries read these once, on import.
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}
