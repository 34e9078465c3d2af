"""The study dep_paper: the pruning study beside the DEP paper's tables, figures and claims."""
