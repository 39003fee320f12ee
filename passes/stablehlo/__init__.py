"""The passes that turn a polymorphic StableHLO module into a static one."""
