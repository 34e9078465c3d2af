"""Types and small services that every other layer uses."""
