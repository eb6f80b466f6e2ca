"""One module for each format. Its `read` has the code judged, and returns what the code declares.

A layout is consulted only for what a host would take from it: the entry point's name and the stage, and for Dawn the
pipeline to create.
"""
