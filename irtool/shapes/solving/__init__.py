"""What a set of conditions on sizes comes to: its simplest form, its conflicts, and sizes that meet it."""
