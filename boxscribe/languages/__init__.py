"""Language packs: the shipped TOML files, their schema, and the matchers compiled from them."""
