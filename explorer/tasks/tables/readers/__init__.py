"""One file for each way in which a table is written down. Each turns a text into `Rows`."""
