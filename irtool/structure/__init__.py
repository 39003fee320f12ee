"""How a module's ops run each other: the call graph, and the ways into and out of regions."""
