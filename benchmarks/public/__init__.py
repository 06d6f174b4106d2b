"""E2E and WebNLG: published scores, our models beside them, and checks of the significance tests and the tally."""
