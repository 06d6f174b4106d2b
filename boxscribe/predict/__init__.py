"""Using a trained model: `describe` for tables and plans, and `score` for any system's output."""
