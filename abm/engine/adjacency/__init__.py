"""The network as compiled code reads and edits it."""
