"""Writing a module as a GraphDef or a SavedModel."""
