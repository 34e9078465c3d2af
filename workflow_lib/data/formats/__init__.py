"""One reader per kind of file. Each gives a `Grid` of cells that are not yet typed."""
