"""Self-contained HTML pages: the reading page, and the reports of `gtsense report`."""
