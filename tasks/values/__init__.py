"""Cells as people write them, to typed columns. Ingestion and saved models both use this."""
