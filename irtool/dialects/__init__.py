"""A folder for each dialect. Its `__init__` gives `DIALECT`; its other modules are imported when first needed."""
