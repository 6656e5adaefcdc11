"""The default model: a linear one, or a blend of it with a smooth one and trees."""
