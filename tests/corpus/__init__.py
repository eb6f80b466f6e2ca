"""Builds real shaders for every target, has outside tools judge the results, and checks each layout against its code.

`sources` lays the shaders out, `build` runs shaderd on them, and `failures` says why a variant did not build. For one
that did, a module of `judges` gives a `reading` of the artifact without help from shaderd, and `compare` holds the
layout against it. `corruptions` proves that this comparison notices a wrong layout.
"""
