"""`qualitative` on numbered states: it pools what similar states show, and plans on the posterior."""
