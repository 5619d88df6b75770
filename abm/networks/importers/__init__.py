"""Reading a user's network: `files` selects a reader, each returns a `RawGraph`, and `conversion` makes a `Network`."""
