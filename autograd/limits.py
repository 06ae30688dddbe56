"""Every size limit, in one place. Past one, a call is refused before it takes time or memory."""

PARAMETERS = 5_000_000  # in one model; each takes about 250 bytes
TRACED_OPERANDS = 20_000_000  # operands recorded while one function is compiled
