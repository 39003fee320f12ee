"""What people and programs read of an analysis: tables, explanations, signatures and drawings."""
