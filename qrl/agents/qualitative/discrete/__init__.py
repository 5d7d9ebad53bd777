"""`qualitative` on discrete variables: its posterior without a graph, with effects pooled across states."""
