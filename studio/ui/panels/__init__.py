"""One panel for each assistant; `studio.ui.assistants` lists them."""
