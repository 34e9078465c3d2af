"""The tutorial's five studies of how the votes of independent members behave."""
