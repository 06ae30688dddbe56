"""Showing the work: pictures, derivations and marking.

records    lists a calculation's nodes for every view; `names` and `lookup` say which is which
notation   writes formulas, by running the ops' own rules on symbols; `latex` escapes the names
draw       makes a `picture` of the records in the `palette`'s colours, and `steps` walks through it
explain    sets out on a `page` the equations of `chain`, the chain rule between named nodes
check      reads `figures`, follows them through a `replay`, and tries the usual `causes` of a slip

`rerun` tries a node's op on other operands, for `chain` and `replay`. `options` checks the
arguments that the views share, and `plaintext` writes numbers and names.

No derivative is stated here, and nothing here changes a Value.
"""
