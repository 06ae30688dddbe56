"""From ordinary Python on Values to native code.

trace      runs the function and writes down a `graph` of scalar ops; `snapshot` sees it play fair
rewrite    sorts the graph's dot products into the few forms that have a kernel
groups     gathers nodes that do the same thing, so that they become one loop
program    gives every node an address, and lists the loops, and `matrices`, on a `tape`
kernels    are those loops; with `formula` and `vectormath` they `emit` LLVM's language
machine    compiles each kernel for this processor, the first time that it is used
jit        runs a program on one set of arguments
batches    runs one over `streams` of rows, and applies an optimiser's `update`

The gradient is part of the traced graph, so nothing here knows any calculus. Native code never
raises: on meeting a number that is not finite it stops, and its caller runs the Python instead.
"""
