"""From files, downloads and packages to a graph."""
