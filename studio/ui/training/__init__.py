"""The Train window. Training itself is the `inkdesk-train` command, in a process of its own."""
