"""Drawing something of each state: on a map, on small maps over two variables, or on the graph."""
