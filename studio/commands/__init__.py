"""The subcommands of `inkdesk`. Each imports its workflow when it runs, so that --help is instant."""
