"""The assistants' panels. They show the state of an `AssistantController`, and keep none."""
