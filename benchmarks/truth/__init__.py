"""How true sentences are: the checker against people's judgements, and a blind reading of runs' outputs."""
