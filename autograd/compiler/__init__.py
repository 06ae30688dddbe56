"""From a traced graph to native code."""
