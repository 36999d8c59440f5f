"""The MLflow view of the workspace. Only the flow process writes to it."""
