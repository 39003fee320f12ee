"""What the two shape passes share: scheduling, the call graph, rule application and casts."""
