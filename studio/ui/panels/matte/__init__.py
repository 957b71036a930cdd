"""The Cut-out panel."""
