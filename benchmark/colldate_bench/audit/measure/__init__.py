"""Plans the swaps and the fixes, asks a model or a pipeline, and reaches the finding."""
