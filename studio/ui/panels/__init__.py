"""One panel for each assistant; `studio.ui.docks.assistants` lists them."""
