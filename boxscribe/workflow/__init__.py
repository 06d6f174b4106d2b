"""`boxscribe run`: every stage in turn, from the newest dump to the current model."""
