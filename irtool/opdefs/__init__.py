"""What ops are: dialects, definitions, traits and interfaces, and how their rules are called."""
