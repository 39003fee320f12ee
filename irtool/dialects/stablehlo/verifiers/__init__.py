"""What StableHLO's ops must satisfy beyond their declarations. The constraints on shapes are their rules."""
