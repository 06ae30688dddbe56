"""Every size limit, in one place. Past one, a call is refused before it takes time or memory."""

PARAMETERS = 5_000_000  # in one model; each takes about 250 bytes
TRACED_OPERANDS = 20_000_000  # operands recorded while one function is compiled
MODEL_FILE_BYTES = 1_000_000_000  # in a file given to `load`

DRAWN_NODES = 500  # in `draw`, unless it is given another limit
DRAWN_EDGES = 2_000  # in any picture: layout time goes by edges
STEPPED_NODES = 200  # in `steps`
EXPLAINED_NODES = 5_000  # in `explain`
CHECKED_NODES = 5_000  # in `check`
SOLVED_PARAMETERS = 1_000  # in `solve`
LAYOUT_SECONDS = 60  # for Graphviz to lay out one picture
