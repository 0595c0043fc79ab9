"""Tables of triples, nodes and relation types. Files and frames take the same way through here:

a Grid of text → `layouts` finds each column's role → `triples` or `nodes` checks and adds the rows.
"""
