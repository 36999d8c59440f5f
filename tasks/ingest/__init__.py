"""From any source to a typed Parquet table, addressed by its content."""
