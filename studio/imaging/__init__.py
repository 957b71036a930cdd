"""Array tools that several assistants use."""
