"""The passes that change which ops a module holds."""
