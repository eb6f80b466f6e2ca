"""Runs generated shaders on every target, and compares the results with what their language says.

A module of `generators` writes a `case`: a source, its inputs and the values that it must give. `build` has shaderd
compile the cases, and `feeding` packs the inputs into a `job` by the layout alone. A module of `runners` hands that to
a driver, and `checking` compares what comes back. docs/meaning.md says how to use it.
"""
