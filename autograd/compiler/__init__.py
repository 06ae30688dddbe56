"""From ordinary Python on Values to native code.

trace      runs the function once and writes down a graph of scalar ops
rewrite    sorts its dot products into the few forms that have a kernel
groups     gathers nodes that do the same thing, so that they become one loop
program    gives every node an address, and lists the loops on a tape
kernels    are those loops, in LLVM's language; `machine` compiles each the first time it is used

The gradient is part of the traced graph, so nothing here knows any calculus. Native code never
raises: on meeting a number that is not finite it stops, and its caller runs the Python instead.
"""
