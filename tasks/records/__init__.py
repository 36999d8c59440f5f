"""The frozen records that travel along the pipeline. They hold references, never arrays."""
