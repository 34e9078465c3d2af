"""Statistics on tables of scores. Nothing here draws or words a result."""
