"""One streaming reader for each format of traces."""
